# In this directory, run:
#   conda env create -f environment.yml
#   conda activate features
#   jupyter lab
name: features
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python={{ python_version | join(".") }}
  - pip
  - pip:
      - jupyterlab
{% for library, version in libraries.items() %}
      - {{ library }}=={{ version }}
{% endfor %}

