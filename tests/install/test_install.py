"""From a clone to a working installation, in fresh Debian 12 roots that are thrown away after.

The first root builds. The second gets nothing but the packages, which proves their dependencies.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
MIRROR = os.environ.get("DEBIAN_MIRROR", "http://deb.debian.org/debian")
PROXIES = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
MOUNTS = ('for part in proc sys dev; do mount --rbind "/$part" "$0/$part"; done; '
          'exec chroot "$0" "$@"')

USE_THE_COMMAND = """
    kymo record sh -c 'i=0; while [ $i -lt 300000 ]; do i=$((i + 1)); done'
    kymo report | grep __libc_start_main
    kymo doctor | grep 'Own processes  *yes'
    man kymo-record | grep -e --call-graph
    bash -c '. /usr/share/bash-completion/bash_completion; _completion_loader kymo
             complete -p kymo' | grep _kymo
"""
USE_THE_LIBRARY = """
    for name in count symbol samples; do
        cc "$examples/$name.c" -o $name $(pkg-config --cflags --libs kymo)
    done
    cc "$examples/symbol.c" -o static \\
        $(pkg-config --cflags --static --libs kymo | sed s/-lkymo/-l:libkymo.a/)
    ./count | grep '[0-9] page-faults'
    ./samples perf.data | grep __libc_start_main
    for program in symbol static; do
        test $(($(./$program count main))) = $((0x$(nm count | sed -n 's/ T main$//p')))
    done
"""


def run(*command, **options):
    result = subprocess.run([str(word) for word in command], stdin=subprocess.DEVNULL, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    assert result.returncode == 0, result.stdout[-6000:]
    return result.stdout


def inside(root, script):
    """The mounts are in a namespace of their own, and end with the script."""
    return run("unshare", "--mount", "sh", "-ec", MOUNTS, root, "sh", "-exc", f"cd; {script}",
               env={**PROXIES, "PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "HOME": "/root",
                    "DEBIAN_FRONTEND": "noninteractive"})


@pytest.fixture(scope="module")
def roots(tmp_path_factory):
    if os.geteuid() != 0:
        pytest.skip("debootstrap needs root")
    folder = tmp_path_factory.mktemp("roots")
    run("debootstrap", "--variant=minbase", "--include=make,git,man-db,bash-completion", "bookworm",
        folder / "builder", MIRROR)
    run("cp", "-a", folder / "builder", folder / "user")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def builder(roots):
    root = roots / "builder"
    run("git", "clone", "--bare", f"file://{CHECKOUT}", root / "srv/kymo.git")
    inside(root, "git clone file:///srv/kymo.git; cd kymo; make demo; test -s flame.svg")
    inside(root, """cd kymo; make install; make install PREFIX=~/.local; make deb
                    cp -r dist Makefile packaging build/kymo /srv
                    cd; rm -rf kymo /srv/kymo.git""")
    return root


def test_the_command_runs_when_copied_alone(builder):
    inside(builder, "/srv/kymo stat true")


def test_installations_work_without_the_checkout_and_can_be_removed(builder):
    inside(builder, f"""examples=/usr/local/share/doc/kymo/examples
        {USE_THE_COMMAND} {USE_THE_LIBRARY}
        make -C /srv uninstall""")
    inside(builder, f"""examples=~/.local/share/doc/kymo/examples PATH=~/.local/bin:$PATH
        export PKG_CONFIG_PATH=~/.local/lib/pkgconfig LD_LIBRARY_PATH=~/.local/lib
        {USE_THE_COMMAND} {USE_THE_LIBRARY}
        make -C /srv uninstall PREFIX=~/.local""")
    assert [path for prefix in ("usr/local", "root/.local")
            for path in (builder / prefix).rglob("*kymo*")] == []


def test_the_packages_bring_all_that_they_need(roots, builder):
    root = roots / "user"
    shutil.copytree(builder / "srv/dist", root / "srv/dist")
    inside(root, f"""apt-get install -y --no-install-recommends /srv/dist/kymo_*.deb
        {USE_THE_COMMAND}
        apt-get install -y --no-install-recommends /srv/dist/*.deb gcc libc6-dev pkg-config
        examples=/usr/share/doc/libkymo-dev/examples
        {USE_THE_LIBRARY}
        apt-get purge -y kymo libkymo0 libkymo-dev""")
    assert list((root / "usr").rglob("*kymo*")) == []
