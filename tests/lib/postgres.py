"""A private PostgreSQL server, on a Unix socket in a temporary folder."""

import atexit
import functools
import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

# Debian keeps the server's programs off PATH.
PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=Path("initdb")).parent
# PostgreSQL refuses to run as root.
USER = "postgres" if os.geteuid() == 0 else None


class Postgres:
    """`is_durable=False` skips fsync, which only a crash of the machine would notice."""

    def __init__(self, is_durable: bool = False) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="assay-postgres-"))
        self._numbers = itertools.count()
        if USER:
            shutil.chown(self.folder, USER)
        self._run("initdb", "--no-sync", "-A", "trust", "-U", "assay", "-E", "UTF8", "--locale=C")
        with (self.folder / "data" / "postgresql.conf").open("a") as settings:
            settings.write(f"listen_addresses = ''\nunix_socket_directories = '{self.folder}'\n")
            settings.write(f"max_connections = 200\nfsync = {'on' if is_durable else 'off'}\n")

    def __enter__(self) -> "Postgres":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        if (self.folder / "data" / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        self._run("pg_ctl", "start", "--wait", "--log", str(self.folder / "log"))

    def crash(self) -> None:
        """Ends every process at once, so that the next start has to recover from the log."""
        self._run("pg_ctl", "stop", "--mode", "immediate")

    def url(self, name: str) -> str:
        return f"postgresql:///{name}?host={self.folder}&user=assay"

    def create_database(self) -> str:
        """Returns the URL of a new, empty database."""
        name = f"assay_{next(self._numbers)}"
        query(self.url("postgres"), f"CREATE DATABASE {name}")
        return self.url(name)

    def drop_database(self, url: str) -> None:
        name = url.split("/")[3].split("?")[0]
        query(self.url("postgres"), f"DROP DATABASE {name} WITH (FORCE)")

    def _run(self, program: str, *arguments: str) -> None:
        command = [str(PROGRAMS / program), "-D", str(self.folder / "data"), *arguments]
        subprocess.run(command, user=USER, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)


def query(url: str, sql: str) -> list[list[str]]:
    command = [str(PROGRAMS / "psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", "-d", url, "-c", sql]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [line.split("|") for line in output.splitlines()]


@functools.cache
def shared_postgres() -> Postgres:
    """One server for all of a process's tests that do not stop it."""
    server = Postgres().__enter__()
    atexit.register(server.__exit__)
    return server
