"""Runs a command while a new PostgreSQL listens on loopback, with an ordinary role's URL in IBID_TEST_DATABASE.

Usage: with_postgres.py COMMAND...

IBID_TEST_POSTGRES names the folder of initdb and psql: by default, that of Debian's newest. The command gets it too.
"""

import os
import pwd
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

SETTINGS = """
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
max_connections = 400
fsync = off
"""
# An operator's database seldom sorts by bytes, so a statement that relies on that must fail here.
COLLATION = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def find_programs() -> Path:
    if named := os.environ.get("IBID_TEST_POSTGRES"):
        return Path(named).absolute()
    installed = [initdb.parent for initdb in Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    if not installed:
        sys.exit("PostgreSQL is missing. Install it, or name the folder of its initdb in IBID_TEST_POSTGRES")
    return max(installed, key=lambda folder: float(folder.parent.name))


class Server:
    def __init__(self, programs: Path, folder: Path) -> None:
        self.programs, self.folder, self.port = programs, folder, free_port()
        # PostgreSQL refuses to run as root.
        self.account = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        if self.account:
            os.chown(folder, self.account.pw_uid, self.account.pw_gid)

    def run(self, program: str, *arguments: str) -> None:
        ended = subprocess.run(
            [self.programs / program, *arguments],
            cwd=self.folder,
            env={"LC_ALL": "C", "PGDATA": str(self.folder / "data")},
            user=self.account.pw_uid if self.account else None,
            group=self.account.pw_gid if self.account else None,
            extra_groups=[] if self.account else None,
            capture_output=True,
            text=True,
            check=False,
        )
        if ended.returncode != 0:
            log = self.folder / "log"
            sys.exit(f"{program} failed:\n{ended.stderr}{log.read_text() if log.exists() else ''}")

    def url(self, role: str, password: str) -> str:
        return f"postgres://{role}:{password}@127.0.0.1:{self.port}/postgres"

    def create(self, password: str) -> None:
        (self.folder / "password").write_text(password)
        (self.folder / "password").chmod(0o644)
        self.run("initdb", "--no-sync", "--username=postgres", "--auth=scram-sha-256", "--pwfile=password", *COLLATION)
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            settings.write(f"{SETTINGS}port = {self.port}\n")


def main(command: list[str]) -> int:
    programs, superusers, ordinary = find_programs(), secrets.token_hex(12), secrets.token_hex(12)
    # So that a kill still stops the server.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Not under TMPDIR, which another account may be unable to enter.
    with tempfile.TemporaryDirectory(prefix="ibid-postgres-", dir="/tmp") as folder:
        server = Server(programs, Path(folder))
        server.create(superusers)
        server.run("pg_ctl", "start", "--log=log")
        try:
            role = f"CREATE ROLE tester LOGIN CREATEDB PASSWORD '{ordinary}'"
            server.run("psql", "--no-psqlrc", "--command", role, server.url("postgres", superusers))
            named = {"IBID_TEST_DATABASE": server.url("tester", ordinary), "IBID_TEST_POSTGRES": str(programs)}
            return subprocess.call(command, env=os.environ | named)
        finally:
            server.run("pg_ctl", "stop", "--mode=immediate")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(main(sys.argv[1:]))
