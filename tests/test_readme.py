import re

from mtlrepro.cli import SOURCE
from mtlrepro.report import Results

README = (SOURCE / "README.md").read_text(encoding="utf-8")


def test_the_example_prints_what_it_says(capsys):
    [code] = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    exec(code, {})
    assert code.endswith(f"# {capsys.readouterr().out}")


def test_the_speeds_are_the_recorded_ones():
    records = [Results.load(folder) for folder in (SOURCE / "book" / "benchmarks").iterdir()]
    means = [ratio["mean"] for each in records for ratio in each.facts.get("ratios", {}).values()]
    quoted = re.findall(r"\| (\d+)× \|", README)
    assert sorted(map(int, quoted)) == sorted(map(round, means))


def test_every_link_leads_to_a_file():
    links = re.findall(r"\]\(([^)#]+)\)", README)
    assert links
    assert not [link for link in links if not (SOURCE / link).exists()]
