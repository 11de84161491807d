"""Open a page in headless Chromium and ask it questions."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")
OFFLINE = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
)


def evaluate_in_page(page, expression, folder):
    """The value of a JavaScript expression once a copy of the page has loaded. `all(selector)` lists elements."""
    script = f"""<script>
        const all = selector => [...document.querySelectorAll(selector)];
        onload = async () => {{
            try {{ document.title = JSON.stringify(await ({expression})); }}
            catch (error) {{ document.title = JSON.stringify({{ error: String(error) }}); }}
        }};
    </script>"""
    copy = folder / "probed.html"
    copy.write_text(page.read_text(encoding="utf-8") + script, encoding="utf-8")
    command = [CHROMIUM, "--headless", "--disable-gpu", "--no-first-run", *OFFLINE, "--window-size=1280,900"]
    command += ["--no-sandbox"] * (os.geteuid() == 0)  # Chromium refuses to start as root with its sandbox.
    command += [f"--user-data-dir={folder / 'profile'}", "--virtual-time-budget=5000", "--dump-dom", copy.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", dom, re.DOTALL)[1]))
