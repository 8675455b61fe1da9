"""Built-in data, served from loopback."""

import gzip
import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from polars.testing import assert_frame_equal

import epip
from epip.samples import catalogue


@pytest.fixture
def server(sim, tmp_path, monkeypatch):
    """Every catalogue entry points here. MCF7's peaks and hg19's genes are simulated ones."""
    files = dict.fromkeys(catalogue.downloads(), (sim / "resting.H3K27ac.narrowPeak").read_bytes())
    files[catalogue.GENES["hg19"]] = (sim / "genes.bed").read_bytes()
    state = SimpleNamespace(fault=None, requests=[], cache=tmp_path / "cache")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append(self.path)
            content = files[self.path[1:]]
            self.send_response(404 if state.fault == "missing" else 200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(
                {"changed": content[::-1], "cut": content[:100]}.get(state.fault, content)
            )

        def log_message(self, *_):
            pass

    def downloads():
        port = closed.getsockname()[1] if state.fault == "offline" else http.server_port
        return {
            path: catalogue.Download(
                f"http://127.0.0.1:{port}/{path}", hashlib.sha256(content).hexdigest(), gzip=True
            )
            for path, content in files.items()
        }

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(catalogue, "downloads", downloads)
        monkeypatch.setenv("EPIP_CACHE", str(state.cache))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("EPIP_DATA", raising=False)
        yield state
        http.shutdown()


def test_a_built_in_sample_needs_no_other_input_and_is_downloaded_once(server, sim):
    peaks = sim / "resting.H3K27ac.narrowPeak"
    inputs = {"assembly_check": False, "max_distance": 20_000}  # Simulated peaks, on real genes.
    tracks = {"H3K27ac": peaks, "H3K4me3": peaks}
    expected = epip.predict(assembly="hg19", tracks=tracks, cells="MCF7", **inputs)
    for spelling in ("mcf-7", "MCF7"):
        assert_frame_equal(epip.predict(cells=spelling, **inputs), expected)
    assert len(server.requests) == 2
    kept = server.cache / catalogue.sample_paths("MCF7")["H3K27ac"]
    assert gzip.decompress(kept.read_bytes()) == peaks.read_bytes()


def test_a_cache_that_cannot_be_written_does_not_stop_a_run(server, caplog):
    server.cache.write_text("a file where the folder should be")
    dataset = epip.Dataset(cells="MCF7", assembly_check=False)
    assert set(dataset.load(dataset.samples[0]).tracks) == {"H3K27ac", "H3K4me3"}
    assert "kept for this run only" in caplog.text


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("changed", "expected checksum"),
        ("cut", "was cut off"),
        ("offline", "Check the network"),
        ("missing", "(404)"),
    ],
)
def test_a_failed_download_says_why_and_keeps_nothing(server, run, fault, said):
    server.fault = fault
    done = run("fetch", "hg19")
    assert done.status == 1
    assert said in done.err
    assert not [path for path in server.cache.rglob("*") if path.is_file()]


def test_a_fetched_folder_serves_without_downloads(server, run, tmp_path, monkeypatch):
    done = run("fetch", "benchmarks", "-o", tmp_path / "data")
    assert f"no direct download: {tmp_path}/data/ctcf/motifs_hg19.bed.gz" in done.out
    assert "K562\tDNase\tpeaks/K562/" in (tmp_path / "data/samples.tsv").read_text()
    server.requests.clear()
    monkeypatch.setenv("EPIP_DATA", str(tmp_path / "data"))
    assert len(epip.predict(cells="MCF7", assembly_check=False))
    (tmp_path / "data" / catalogue.sample_paths("MCF7")["H3K27ac"]).unlink()
    with pytest.raises(epip.EpipError, match="is missing"):
        epip.predict(cells="MCF7")
    assert server.requests == []


def test_built_in_samples_are_on_hg19(server):
    with pytest.raises(epip.EpipError, match="on hg19, not hg38"):
        epip.predict(cells="MCF7", assembly="hg38")
