# Publishes the built site, and nothing else, after each push.
# Keep this repository private: autograder/ holds the solutions and the hidden cases.
#
# With `course.public_repository` in _config.yml, the site goes to that repository. Give this one
# a secret named PUBLISH_TOKEN: a fine-grained token that may write the public repository's contents.
# Without it, the site goes to this repository's own GitHub Pages, which needs a paid plan.
name: Publish the site

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read
  pages: write
  id-token: write

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-latest
    outputs:
      public: ${{ steps.course.outputs.public }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - id: course
        run: echo "public=$(yq '.course.public_repository // ""' _config.yml)" >> "$GITHUB_OUTPUT"
      - id: pages
        if: ${{ !steps.course.outputs.public }}
        uses: actions/configure-pages@v6
      - name: Point the notebooks' links at this repository's Pages
        if: ${{ !steps.course.outputs.public }}
        env:
          SITE_URL: ${{ steps.pages.outputs.base_url }}
        run: yq --inplace '.course.url = strenv(SITE_URL)' _config.yml
      - run: make install
      - name: Check that the assignments are fit to hand out
        run: .venv/bin/featurebook release --out "$RUNNER_TEMP/release"
      - run: .venv/bin/jupyter-book build . -W
      - name: Push the site to the public repository
        if: ${{ steps.course.outputs.public }}
        env:
          GH_TOKEN: ${{ secrets.PUBLISH_TOKEN }}
        run: |
          : "${GH_TOKEN:?Add the secret PUBLISH_TOKEN, as the top of this workflow describes.}"
          gh auth setup-git
          .venv/bin/featurebook publish --https
      - if: ${{ !steps.course.outputs.public }}
        uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  own-pages:
    needs: build
    if: ${{ !needs.build.outputs.public }}
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
