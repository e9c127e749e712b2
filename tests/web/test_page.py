"""Drives the page in the folder that KINETOK_SITE names, in the system's Chromium."""

import functools
import http.server
import json
import os
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

CLIP = Path(__file__).parents[1] / "released/shipped/walk.glb"


@pytest.fixture
def page():
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=os.environ["KINETOK_SITE"])
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        site, requests, errors = f"http://127.0.0.1:{server.server_port}/", [], []
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.context.on("request", lambda request: requests.append(request))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(site)
        yield page
        server.shutdown()
        assert not errors
        assert all(request.method == "GET" and request.url.startswith(site) for request in requests)


def download(page, button):
    with page.expect_download() as event:
        page.click(button)
    return Path(event.value.path()).read_bytes()


def test_the_slider_sets_the_rate_of_what_is_shown_and_downloaded(page):
    page.set_input_files("#file", CLIP)
    expect(page.locator("#rate")).to_have_text("30 tokens a second", timeout=60000)
    errors = []
    for levels in (2, 12):
        page.fill("#levels", str(levels))
        errors.append(float(page.inner_text("#summary").split()[-2]))
        assert json.loads(download(page, "#json")) == np.load(f"{CLIP}.npy")[:, :levels].tolist()
    assert errors[1] < errors[0] / 2
    assert download(page, "#glb").startswith(b"glTF") and download(page, "#bvh").startswith(b"HIERARCHY")


def test_a_bad_file_is_named_as_text(page):
    page.set_input_files("#file", {"name": "<b>walk.bvh", "mimeType": "text/plain", "buffer": b"HIERARCHY"})
    expect(page.locator("#status.warning")).to_contain_text("<b>walk.bvh", timeout=60000)
