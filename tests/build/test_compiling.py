from mtlrepro.build import compiling


def test_every_fit_runs():
    exec("\n".join([compiling.DATA, *compiling.FITS]), {})


def test_only_an_empty_cache_is_filled(tmp_path, monkeypatch):
    monkeypatch.setattr(compiling, "CACHE_FOLDER", tmp_path)
    monkeypatch.setattr(compiling, "FITS", [f"open({str(tmp_path / 'a.nbc')!r}, 'a').write('x')"])
    for _ in range(2):
        compiling.compile_kernels(2)
    assert (tmp_path / "a.nbc").read_text() == "x"
