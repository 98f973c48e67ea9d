title: Features for Linear Models
author: The featurebook authors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", "**/__pycache__", autograder, demo, graded, release]

course:
  # Where students read the book. Downloaded notebooks and feedback link to lessons here.
  url: http://127.0.0.1:8000/
  # A second, public repository, where `featurebook publish` puts the built site and nothing else.
  # On GitHub, it gives each notebook a link that opens it in Colab.
  # public_repository: https://github.com/OWNER/NAME
  # Markdown: how students hand in their work. The Submit page shows it.
  hand_in: &hand_in >-
    Hand in the `.ipynb` file itself, in the place where your instructor collects work.

# More places to open a notebook. They need `public_repository` too.
# launch_buttons:
#   jupyterhub_url: https://hub.example.edu
#   binderhub_url: https://mybinder.org

execute:
  execute_notebooks: cache
  exclude_patterns: ["exercises/*"]
  timeout: 300
  # A library's warning would otherwise be published, with a path from the machine that built it.
  stderr_output: remove

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath, amsmath, html_image, substitution]
  myst_substitutions: {hand_in: *hand_in}

latex:
  use_jupyterbook_latex: false

sphinx:
  config:
    # Jupyter Book's own list without Thebe, whose script throws an error, and with ours.
    extensions:
      - sphinx_togglebutton
      - sphinx_copybutton
      - myst_nb
      - jupyter_book
      - sphinx_comments
      - sphinx_external_toc
      - sphinx_design
      - sphinx_book_theme
      - featurebook.book
      - featurebook.book.practice
    # The files that can be pages, and that are watched for changes.
    include_patterns: ["*.md", "chapters/*.md", "exercises/*.md"]
    html_copy_source: false
    html_use_index: false
    html_scaled_image_link: false
    html_context: {default_mode: auto}
    # Numbering figures makes every rebuild load every page.
    numfig: false
    myst_heading_anchors: 3
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    nb_merge_streams: true
    mathjax_path: mathjax/tex-chtml-full.js
    mathjax3_config:
      # The menu's choices load files that the site does not carry.
      options: {enableMenu: false}
    html_theme_options:
      search_bar_text: Search this book
      home_page_in_toc: true
      use_download_button: false
      use_fullscreen_button: false
