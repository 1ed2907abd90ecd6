# `mtlrepro build` executes the notebooks, fills the pages and then runs Jupyter Book with this.
title: Multi-task learning, reproduced
author: the mtlrepro contributors
copyright: "2027"
exclude_patterns: [".*", "**/.*", results, benchmarks]

execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

bibtex_bibfiles: [references.bib]

# The repository, Binder and Colab buttons appear once `url` is set. The workflow in .github/ sets
# it, and keeps runnable notebooks on this branch.
repository:
  url: ""
  branch: notebooks

launch_buttons:
  notebook_interface: jupyterlab
  binderhub_url: https://mybinder.org
  colab_url: https://colab.research.google.com

html:
  use_repository_button: true

latex:
  use_jupyterbook_latex: false

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx_exercise
    - sphinx-mathjax-offline
  recursive_update: true
  config:
    language: en
    autodoc_member_order: bysource
    autodoc_typehints: none
    default_role: literal
    napoleon_use_ivar: true
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    myst_heading_anchors: 3
    nb_merge_streams: true
    html_theme_options:
      navbar_persistent: []  # or the button that opens the contents on a phone is dead
