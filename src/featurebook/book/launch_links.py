"""Builds the links that open a published notebook on Colab, JupyterHub or Binder."""

from urllib.parse import quote, urlencode

from featurebook.book.repository import GITHUB_HOST, PAGES_BRANCH, get_remote_url, parse_remote_url
from featurebook.course.layout import Course, read_yaml


def build_launch_links(course: Course, notebook_path: str) -> dict[str, str]:
    """Return launch URLs by service name, for a site path such as `downloads/a.ipynb`."""
    repository = parse_remote_url(get_remote_url(course))
    if repository is None:
        return {}
    is_on_github = repository.host == GITHUB_HOST
    launch_buttons = read_yaml(course.root / "_config.yml").get("launch_buttons") or {}
    links = {}
    if is_on_github:
        blob_path = f"{repository.path}/blob/{PAGES_BRANCH}/{quote(notebook_path)}"
        links["Colab"] = f"https://colab.research.google.com/github/{blob_path}"
    if hub_url := launch_buttons.get("jupyterhub_url"):
        query = urlencode(
            {
                "repo": repository.https_url,
                "urlpath": f"lab/tree/{repository.name}/{notebook_path}",
                "branch": PAGES_BRANCH,
            }
        )
        links["JupyterHub"] = f"{hub_url.rstrip('/')}/hub/user-redirect/git-pull?{query}"
    if binder_url := launch_buttons.get("binderhub_url"):
        if is_on_github:
            provider_spec = f"gh/{repository.path}"
        else:
            provider_spec = f"git/{quote(repository.https_url, safe='')}"
        query = urlencode({"urlpath": f"lab/tree/{notebook_path}"})
        links["Binder"] = f"{binder_url.rstrip('/')}/v2/{provider_spec}/{PAGES_BRANCH}?{query}"
    return links
