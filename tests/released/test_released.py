"""What was written against the release, or stored by it, works unchanged today."""

import inspect
import json
import pickle

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

import yolobox as yb
from docs import pages
from released import release

pytestmark = pytest.mark.slow

# adding-a-kernel.md says that it is exempt, and the other pages have no Python.
PAGES = [
    "README.md",
    *(f"docs/{name}.md" for name in ["api", "migrating", "runtime", "simulated-board"]),
]
NOTEBOOKS = range(1, 7)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return release.unpack(tmp_path_factory.mktemp("release"))


@pytest.fixture(autouse=True)
def laptop(monkeypatch):
    monkeypatch.delenv("YOLOBOX_PLACE", raising=False)
    monkeypatch.delenv("BOARD", raising=False)


def test_no_example_is_left_out(released):
    with_python = [page for page in released.rglob("*.md") if pages.blocks(page, "python")]
    names = {page.relative_to(released).as_posix() for page in with_python}
    assert names == {*PAGES, "docs/adding-a-kernel.md"}
    assert len(list(released.glob("notebooks/*.ipynb"))) == len(NOTEBOOKS)


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_of_a_page_run(released, page, tmp_path):
    pages.run(pages.program(released / page), page, tmp_path)


@pytest.mark.parametrize("number", NOTEBOOKS)
def test_a_notebook_runs(released, number, tmp_path):
    (path,) = released.glob(f"notebooks/{number}_*.ipynb")
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()


def test_its_pickled_detections_load(released):
    found = pickle.loads(
        release.run(
            released,
            "import pickle, sys, numpy as np\n"
            "rows = np.float32([[1, 2, 3, 4]]), np.float32([0.5]), np.int32([1])\n"
            "pickle.dump(yolobox.Detections(*rows, ('cat', 'dog')), sys.stdout.buffer)",
        )
    )
    assert type(found) is yb.Detections and list(found.labels) == ["dog"]
    assert found.xyxy.tolist() == [[1, 2, 3, 4]] and found.confidence.dtype == np.float32
    assert "dog" in repr(found[:1])


def test_its_names_take_its_arguments_in_its_order(released):
    source = f"import inspect, json\n{inspect.getsource(arguments)}\n"
    before = json.loads(release.run(released, source + "print(json.dumps(arguments(yolobox)))"))
    today = arguments(yb)
    assert "Postprocessor.from_preset" in before
    for name, (positional, keywords) in before.items():
        assert today[name][0][: len(positional)] == positional, name
        assert set(keywords) <= {*today[name][0], *today[name][1]}, name


def arguments(package):
    """The positional and the keyword-only arguments of every public function and method."""
    found = {name: getattr(package, name) for name in package.__all__}
    for name, cls in list(found.items()):
        if inspect.isclass(cls):
            members = inspect.getmembers(cls, inspect.isroutine)
            found |= {f"{name}.{own}": each for own, each in members if not own.startswith("_")}
    made_by_others = ("Graph", "Tensor")
    result = {}
    for name, each in found.items():
        if "Error" not in name and name not in made_by_others:
            listed = inspect.signature(each).parameters.values()
            kinds = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
            result[name] = [[p.name for p in listed if p.kind is kind] for kind in kinds]
    return result
