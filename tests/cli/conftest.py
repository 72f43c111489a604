import contextlib
import functools
import os
import shutil
import tempfile
from pathlib import Path

import pytest

import perfdata
import support
from browser import Browser
from firefox import Firefox
from machines import Model
from support import PROGRAMS, kymo, need, run

NOBODY = 65534
UNASSIGNED_USERS = range(60600, 61100)
BROWSERS = {"chromium": ("chromium", Browser), "firefox": ("firefox-esr", Firefox)}


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    """Each test works in an empty folder, with a home of its own for build-id stores."""
    home = tmp_path / ".home"
    home.mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """Builds a program from tests/programs, once for each set of flags."""
    @functools.cache
    def build(source, *flags):
        path = tmp_path_factory.mktemp("built") / Path(source).stem
        if source.endswith(".go"):
            run([need("go"), "build", *flags, "-o", path, PROGRAMS / source],
                env={**os.environ, "GOCACHE": str(tmp_path_factory.getbasetemp() / "go")})
        else:
            compiler = need("g++" if source.endswith(".cpp") else "gcc")
            run([compiler, "-O2", "-g", "-pthread", *flags, PROGRAMS / source, "-o", path])
        return path

    return build


@pytest.fixture(scope="session")
def can_record():
    if os.geteuid() != 0 and support.paranoid_level() > 2:
        pytest.skip("kernel.perf_event_paranoid forbids this user to record")


@pytest.fixture(scope="session")
def shares_recording(can_record, program, tmp_path_factory):
    path = tmp_path_factory.mktemp("shares") / "perf.data"
    kymo("record", "-o", path, program("shares.c"), "2", env={"HOME": str(path.parent)})
    return path


@contextlib.contextmanager
def unprivileged(user, setup=":"):
    if support.paranoid_level() != 2:
        pytest.skip("kernel.perf_event_paranoid is not 2")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        copy = shutil.copy(support.KYMO, folder)
        identity = {"user": user, "group": user, "extra_groups": []} if os.geteuid() == 0 else {}

        def run_kymo(*arguments, shell_prefix=setup, **options):
            return run(["sh", "-c", f'{shell_prefix}; exec "$0" "$@"', copy, *arguments],
                       cwd=folder,
                       env={**os.environ, "HOME": folder}, **identity, **options)

        run_kymo.folder = Path(folder)
        yield run_kymo


@pytest.fixture
def ordinary_user():
    """Runs kymo without privileges, in a folder that such a user can reach."""
    with unprivileged(NOBODY) as run_kymo:
        yield run_kymo


@pytest.fixture
def cramped_user():
    """The same with little locked memory, and an id under which no other test uses that up."""
    if os.geteuid():
        pytest.skip("the other tests' recorders share this user's locked memory")
    user = UNASSIGNED_USERS[os.getpid() % len(UNASSIGNED_USERS)]
    with unprivileged(user, "ulimit -l 64") as run_kymo:
        yield run_kymo


@pytest.fixture
def machine(can_record, program, tmp_path):
    """Makes a model of a machine in tests/helpers/machines/table.py, to run kymo on."""
    models = []

    def make(name, **options):
        library = program("machine_kernel.c", "-shared", "-fPIC")
        models.append(Model(name, tmp_path / f".machine{len(models)}", library, **options))
        return models[-1]

    yield make
    for model in models:
        model.close()


@pytest.fixture
def functions():
    """For encoded recordings. They borrow our pid, so that its map can be nobody else's."""
    made = perfdata.Functions(os.getpid())
    yield made
    made.path.unlink(missing_ok=True)


@pytest.fixture(scope="session")
def shared_browser(tmp_path_factory):
    """Chromium, or with KYMO_BROWSER=firefox, Firefox."""
    program, kind = BROWSERS[os.environ.get("KYMO_BROWSER", "chromium")]
    need(program)
    with kind(tmp_path_factory.mktemp("browser")) as started:
        yield started


@pytest.fixture
def browser(shared_browser):
    shared_browser.resize(1400, 1000)
    return shared_browser
