#!/usr/bin/env python3
"""Time the ES module in the system's Chromium: a file to tokens, and those tokens to a GLB file on the same rig.

usage: browser_speed.py SITE CLIP

SITE is the folder that web/build.sh wrote. It needs playwright.
"""

import functools
import http.server
import shutil
import sys
import threading
from pathlib import Path

from playwright.sync_api import sync_playwright

MEASURE = """async ([name, values]) => {
  const { Codec } = await import("./kinetok.js");
  const [codec, rig] = [await Codec.load(), { name, bytes: new Uint8Array(values) }];
  const tokens = codec.encode(rig);
  const seconds = tokens.ids.length / tokens.levels / codec.stepsPerSecond;
  const speed = work => Array.from({ length: 15 }, () => {
    const start = performance.now();
    work();
    return Math.round(1000 * seconds / (performance.now() - start));
  }).sort((a, b) => a - b)[7];
  return { seconds, encode: speed(() => codec.encode(rig)), decode: speed(() => codec.decode(tokens, { rig })) };
}"""


def main() -> None:
    clip = Path(sys.argv[2])
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=sys.argv[1])
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        print("times real time, as medians of 15:", page.evaluate(MEASURE, [clip.name, list(clip.read_bytes())]))
        server.shutdown()


if __name__ == "__main__":
    main()
