"""Several servers on one PostgreSQL database."""

import hashlib
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from cluster import FaultyCluster, server_on, survive_faults, webhook_flags
from postgres import PROGRAMS, Postgres, query, shared_postgres
from remote import TABLE
from seaweed import Seaweed, keys_for
from service import Service, eventually
from small_jobs import accuracy_job, assert_problem, gauge, status_of, submit_and_start


@pytest.fixture
def database():
    return shared_postgres().create_database()


@pytest.fixture
def start(database, remote, tmp_path):
    """Makes a server on the test's database."""

    def make(*flags):
        common = ["--allow-url", remote.url, "--drain-time", 0]
        return server_on(database, tmp_path / "uploads", *common, *flags)

    return make


def test_servers_that_start_at_once_migrate_once(start):
    servers = [start() for _ in range(3)]
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(Service.start, servers))
    for server in servers:
        assert server.evaluate(accuracy_job())["verdict"] == "pass"
        server.__exit__(None)


def test_one_server_takes_a_job_and_another_runs_it(start, remote):
    with start("--workers", 0) as front, start("--workers", 1) as back:
        front.call("POST", "/v1/datasets?name=val", TABLE)
        job = accuracy_job(dataset={"table": "dataset:val"})
        key = {"Idempotency-Key": "build-\xff"}
        ended = front.call("POST", "/v1/jobs?wait=60", job, key).json()
        assert ended["verdict"] == "pass"
        assert back.call("POST", "/v1/jobs", job, key).json() == ended

        held = submit_and_start(front, remote.job())
        eventually(lambda: front.get(f"/v1/jobs/{held}")["stage"])
        assert [job["id"] for job in front.get("/v1/jobs?changed_after=0")["running"]] == [held]
        assert front.call("POST", f"/v1/jobs/{held}/cancel").status == 200
        assert front.evaluate(remote.job("/free"))["status"] == "completed"
        assert "job_ended" in back.log.read_text()


def test_the_queue_has_one_limit(start):
    flags = ("--workers", 0, "--max-queue", 5)
    with start(*flags) as one, start(*flags) as two, ThreadPoolExecutor(8) as threads:
        replies = threads.map(
            lambda each: each.call("POST", "/v1/jobs", accuracy_job()), [one, two] * 12
        )
        assert sorted(reply.status for reply in replies) == [202] * 5 + [429] * 19


def test_a_start_or_stop_leaves_other_servers_jobs_alone(start, remote):
    with start() as busy:
        job_id = submit_and_start(busy, remote.job())
        started = busy.get(f"/v1/jobs/{job_id}")["started_at"]
        with start():
            pass
        remote.release()
        assert (busy.run(job_id)["started_at"], len(remote.calls)) == (started, 1)


def test_a_frozen_server_loses_its_job_and_cannot_end_it(start, remote):
    with start() as frozen:
        job_id = submit_and_start(frozen, remote.job())
        eventually(lambda: remote.calls)
        frozen.process.send_signal(signal.SIGSTOP)
        remote.release()
        with start() as other:
            run = other.run(job_id)
        frozen.process.send_signal(signal.SIGCONT)
        eventually(lambda: gauge(frozen, "assay_job_memory_bytes") == 0)
        assert run["status"] == "completed"
        assert eventually(lambda: frozen.call("GET", f"/v1/runs/{job_id}")).json() == run

        assert '"job_ended"' not in frozen.log.read_text()


def test_the_feed_waits_for_a_number_that_commits_late(start, database):
    with start() as server:
        mark = server.get("/v1/jobs")["last_change"]
        command = [PROGRAMS / "psql", "-XAtq", "-d", database]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as late:
            late.stdin.write(b"BEGIN; INSERT INTO deletions VALUES (next_sequence(), 'late');")
            late.stdin.write(b"SELECT 1;\n")
            late.stdin.flush()
            late.stdout.readline()
            job_id = server.evaluate(accuracy_job())["id"]
            early = server.get(f"/v1/jobs?changed_after={mark}")
            late.communicate(b"COMMIT;\n")
        feed = server.get(f"/v1/jobs?changed_after={early['last_change']}")
        assert (feed["deleted"], [job["id"] for job in feed["items"]]) == (["late"], [job_id])


def test_each_webhook_is_sent_by_one_server(start, remote, tmp_path):
    flags = [*webhook_flags(remote, tmp_path), "--lease", 30]
    with start(*flags) as one, start(*flags) as two:
        ids = [server.submit(accuracy_job()) for server in [one, two] * 30]
        eventually(lambda: len(remote.calls) >= len(ids))
        eventually(lambda: gauge(one, "assay_outbox_pending") == 0)
    assert sorted(call.headers["webhook-id"] for call in remote.calls) == sorted(ids)


def test_a_server_outlasts_its_database(remote, tmp_path):
    with Postgres() as postgres:
        flags = ("--allow-url", remote.url)
        with server_on(postgres.create_database(), tmp_path, *flags) as server:
            champion = server.evaluate(accuracy_job(model="m"))["id"]
            job_id = submit_and_start(server, remote.job(model="m", compare_to=f"run:{champion}"))
            server.evaluate(accuracy_job())
            eventually(lambda: remote.calls)
            postgres.crash()
            eventually(lambda: server.call("GET", "/readyz").status == 503)
            assert_problem(server.call("GET", f"/v1/jobs/{job_id}"), 503, "cannot be reached")
            assert_problem(server.call("POST", "/v1/jobs", accuracy_job()), 503)
            assert server.call("GET", "/healthz").status == 200
            assert gauge(server, "assay_store_writable") == 0
            eventually(lambda: "store_unavailable" in server.log.read_text())
            remote.release()
            postgres.start()
            eventually(lambda: server.call("GET", "/readyz").status == 200)
            eventually(lambda: status_of(server, job_id) == "completed")
            eventually(lambda: "store_recovered" in server.log.read_text())
            assert len(remote.calls) == 1


def test_a_new_server_lets_the_others_renew_before_it_takes_their_jobs(start, database, remote):
    """A server may start at the end of an outage, when every lease has lapsed."""
    with start() as old:
        submit_and_start(old, remote.job())
        old.stop(signal.SIGKILL)
    query(database, "UPDATE queue SET lease_until = 0")
    with start("--workers", 0) as new:
        eventually(lambda: "jobs_requeued_after_crash" in new.log.read_text())
        assert new.log_lines()[0]["event"] == "listening"


def test_servers_that_do_not_share_their_uploads_are_told_so(start, database, tmp_path):
    with start("--workers", 0) as front, server_on(database, tmp_path / "elsewhere"):
        ref = front.call("POST", "/v1/datasets", TABLE).json()["ref"]
        run = front.evaluate(accuracy_job(dataset={"table": ref}))
        assert "every server's --uploads" in run["error"]["detail"]


def test_a_database_that_cannot_hold_every_name_is_refused(database, tmp_path):
    query(database, "CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
    with pytest.raises(RuntimeError, match="UTF8"):
        server_on(shared_postgres().url("latin"), tmp_path).start()


def test_a_newer_or_foreign_database_is_refused(start, database):
    with start():
        pass
    query(database, "UPDATE assay_schema SET version = 999")
    with pytest.raises(RuntimeError, match="newer version"):
        start().start()
    query(database, "DROP TABLE assay_schema")
    with pytest.raises(RuntimeError, match="not Assay's"):
        start().start()


@pytest.mark.parametrize("password", ["hunter2", "hun@ter2", "hun/ter2", "hun%zzter2"])
def test_a_password_is_never_shown(password, tmp_path):
    with pytest.raises(RuntimeError, match="--database") as failure:
        server_on(f"postgresql://assay:{password}@/assay?host={tmp_path}", tmp_path).start()
    assert "ter2" not in str(failure.value)


def test_uploads_live_in_s3_behind_a_bounded_cache(database, tmp_path):
    large = TABLE + b"1,1\n" * (17 << 20)
    with Seaweed(tmp_path) as s3:
        s3.put("assay", "made", b"")
        one, two = (
            server_on(database, "s3://assay/up", "--cache-size", 64, env=s3.env) for _ in range(2)
        )
        with one, two:
            for table in (large, TABLE, TABLE + b"1,1\n"):
                ref = one.call("POST", "/v1/datasets", table).json()["ref"]
                content = two.call("GET", f"/v1/datasets/{ref}/content").body
                assert f"sha256:{hashlib.sha256(content).hexdigest()}" == ref
            (cached,) = (two.state / "cache").iterdir()
            cached.write_bytes(b"damaged")
            assert two.call("GET", f"/v1/datasets/sha256:{cached.name}/content").body.startswith(
                TABLE
            )
            assert two.evaluate(accuracy_job(dataset={"table": ref}))["verdict"] == "pass"

            s3.put("assay", f"up/{ref[7:]}", b"damaged")
            for server in (one, two):
                (server.state / "cache" / ref[7:]).unlink(missing_ok=True)
            assert_problem(two.call("GET", f"/v1/datasets/{ref}/content"), 503, "damaged")
            assert one.call("DELETE", f"/v1/datasets/{ref}").status == 204
            assert query(database, "SELECT * FROM file_claims") == []


def test_calls_that_wait_for_s3_hold_up_no_other_request(start, database, remote):
    with start() as server:
        server.call("POST", "/v1/datasets?name=val", TABLE)
    with (
        server_on(database, "s3://held/up", env=keys_for(remote.url)) as server,
        ThreadPoolExecutor(60) as threads,
    ):
        path = "/v1/datasets/val/content"
        downloads = [threads.submit(server.call, "GET", path) for _ in range(60)]
        eventually(lambda: remote.calls and gauge(server, "assay_http_connections") > 60)
        assert server.evaluate(accuracy_job())["verdict"] == "pass"
        assert not any(download.done() for download in downloads)
        remote.release()
        assert {download.result().body for download in downloads} == {TABLE}


def test_three_servers_survive_each_kind_of_fault(tmp_path):
    assert survive_faults(tmp_path, len(FaultyCluster.FAULTS))["jobs"] > 0
