"""deploy/nginx.conf as it ships, but for its ports and paths, in front of two public replicas."""

import json
import os
import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.browser import ROOT, TREELENS, free_port, serving, settle

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
LOGIN = {"username": "reader", "password": "only-for-this-test"}
TABLE = "income,paid\n" + "".join(f"{n},{'yes' if n > 20 else 'no'}\n" for n in range(60))


@pytest.fixture
def proxy(tmp_path):
    """The address of the proxy, and its log of which replica answered which visitor."""
    if NGINX is None:
        stop = pytest.fail if os.environ.get("TREELENS_REQUIRE_BROWSER") else pytest.skip
        stop("the proxy test needs nginx")
    address, passwords = f"127.0.0.1:{free_port()}", tmp_path / "passwords"
    passwords.write_text("{username}:{{PLAIN}}{password}\n".format(**LOGIN))
    site = (ROOT / "deploy" / "nginx.conf").read_text().replace("127.0.0.1:8080", address)
    site = site.replace("/etc/nginx/treelens.passwords", str(passwords))
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    with ExitStack() as stack:
        for port in (8501, 8502):
            command = (*TREELENS, "--public", "--base-path", "/treelens")
            replica = stack.enter_context(serving(*command, base="/treelens"))
            site = site.replace(f"127.0.0.1:{port}", replica.url.split("/")[2])
        (tmp_path / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {} http {"
            + "".join(f"{kind}_temp_path {kind};" for kind in kinds)
            + "log_format route '$treelens_route $upstream_addr'; access_log routes route;"
            + f"{site}}}"
        )
        nginx = subprocess.Popen([NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"])
        stack.callback(nginx.wait)
        stack.callback(nginx.terminate)
        yield f"http://{address}/treelens", tmp_path / "routes"


def test_upload_and_download_behind_a_password_a_base_path_and_two_replicas(new_page, proxy):
    url, log = proxy
    assert new_page().request.get(f"{url}/", max_retries=5).status == 401

    page = new_page(http_credentials=LOGIN)
    page.goto(url)
    settle(page)
    file = {"name": "loans.csv", "mimeType": "text/csv", "buffer": TABLE.encode()}
    page.get_by_test_id("stFileUploader").first.locator("input").set_input_files(file)
    expect(page.get_by_test_id("stMain")).to_contain_text("has 60 rows", timeout=120_000)
    page.get_by_role("link", name="Train").first.click()
    expect(page).to_have_url(re.compile(rf"^{url}/train\?work="), timeout=60_000)
    settle(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Save project").first.click()
    assert json.loads(Path(download.value.path()).read_bytes())["data"]["name"] == "loans.csv"

    [route] = [c["value"] for c in page.context.cookies() if c["name"] == "treelens_route"]
    for _ in range(30):
        page.context.clear_cookies()
        assert page.request.get(f"{url}/_stcore/health").ok
    answered = {tuple(line.split()) for line in log.read_text().splitlines()}
    assert len({replica for visitor, replica in answered if visitor == route} - {"-"}) == 1
    assert len({replica for _, replica in answered} - {"-"}) == 2
