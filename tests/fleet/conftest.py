"""Real PostgreSQL, Redis Cluster and S3 servers, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psycopg
import pytest
import redis
import s3fs

from cabinscope.cluster import redis_server
from cabinscope_core.settings import Settings
from tests.support.ports import free_ports
from tests.support.waiting import eventually


@contextmanager
def server(*command, **options):
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def once_up(call):
    def attempt():
        with suppress(Exception):
            return call() or True

    return eventually(attempt)


@pytest.fixture(scope="session")
def postgres_server(program):
    (port,) = free_ports(1)
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        options = {"cwd": folder}
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        initdb = [program("initdb"), "--no-sync", "--auth=trust", "--encoding=UTF8", "--username=cabinscope", "data"]
        subprocess.run(initdb, check=True, capture_output=True, **options)
        with server(program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", **options) as process:
            url = f"postgresql://cabinscope@127.0.0.1:{port}"
            once_up(lambda: psycopg.connect(f"{url}/postgres").close())
            yield url
            process.send_signal(3)  # SIGQUIT also ends its children.
            process.wait()


@pytest.fixture
def postgres(postgres_server):
    """The URL of an empty database."""
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(f"{postgres_server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{postgres_server}/{name}"


@pytest.fixture
def redis_cluster(tmp_path):
    ports, password = free_ports(6), uuid.uuid4().hex
    with ExitStack() as stack:
        nodes = []
        for index, (port, bus_port) in enumerate(zip(ports[:3], ports[3:], strict=True)):
            (tmp_path / f"{port}.conf").write_text(
                f"bind 127.0.0.1\nport {port}\ncluster-port {bus_port}\ncluster-enabled yes\n"
                f'cluster-config-file nodes-{port}\nrequirepass {password}\nsave ""\n'
            )
            stack.enter_context(
                server(redis_server.program(Settings.from_environment().cache), f"{port}.conf", cwd=tmp_path)
            )
            nodes.append(redis.Redis("127.0.0.1", port, password=password))
            once_up(nodes[-1].ping)
            nodes[-1].execute_command("CLUSTER ADDSLOTSRANGE", 16384 * index // 3, 16384 * (index + 1) // 3 - 1)
            nodes[-1].execute_command("CLUSTER MEET", "127.0.0.1", ports[0], ports[3])
        eventually(lambda: all(node.execute_command("CLUSTER INFO")["cluster_state"] == "ok" for node in nodes))
        yield f"redis+cluster://:{password}@127.0.0.1:{ports[0]}", nodes


@pytest.fixture
def s3(program, tmp_path, monkeypatch):
    """An empty bucket's URL, with its credentials in the environment, and a file system to look into it."""
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports, secret = dict(zip(names, free_ports(len(names)), strict=True)), uuid.uuid4().hex
    identity = {"name": "test", "credentials": [{"accessKey": "test", "secretKey": secret}], "actions": ["Admin"]}
    Path(tmp_path, "s3.json").write_text(json.dumps({"identities": [identity]}))
    for name, value in {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": secret,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }.items():
        monkeypatch.setenv(name, value)
    flags = ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-dir=.", "-master.telemetry=false", "-master.volumeSizeLimitMB=64"]
    flags += ["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", *(f"-{name}={port}" for name, port in ports.items())]
    with server(program("weed"), "server", *flags, cwd=tmp_path):
        files = s3fs.S3FileSystem(skip_instance_cache=True, use_listings_cache=False)
        once_up(lambda: socket.create_connection(("127.0.0.1", ports["s3.port"])).close())
        once_up(lambda: files.mkdir("cabins"))
        yield "s3://cabins/fleet", files
