"""Each use of an undocumented API, against the installed library."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.requests import Request
from streamlit.testing.v1 import AppTest

from dashboard.private_api import keep_uploads_in_memory, run_streamlit, take_upload


def test_a_large_upload_is_parsed_without_a_temporary_file(monkeypatch):
    content = b"1,2\n" * 2**19
    head = b'--cut\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'
    headers = [(b"content-type", b"multipart/form-data; boundary=cut")]

    async def receive():
        return {"type": "http.request", "body": head + content + b"\r\n--cut--\r\n"}

    async def parse():
        async with Request({"type": "http", "headers": headers}, receive).form() as form:
            return await form["file"].read()

    monkeypatch.setattr("tempfile.TemporaryFile", lambda **_: pytest.fail("Spooled to disk."))
    keep_uploads_in_memory()
    # A browser test may have left Playwright's event loop running in this thread.
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(asyncio.run, parse()).result() == content


def test_taking_an_upload_frees_the_servers_copy():
    def page():
        import streamlit as st
        from streamlit.runtime.scriptrunner import get_script_run_ctx

        from dashboard.private_api import take_upload

        if file := st.file_uploader("Table"):
            context = get_script_run_ctx()

            def copies():
                return len(context.uploaded_file_mgr.get_files(context.session_id, [file.file_id]))

            st.session_state["seen"] = copies(), take_upload(file), copies()

    app = AppTest.from_function(page, default_timeout=60).run()
    app.file_uploader[0].set_value(("a.csv", b"x,y", "text/csv")).run()
    assert app.session_state["seen"] == (1, ("a.csv", b"x,y"), 0)


def test_an_empty_uploader_gives_no_file():
    assert take_upload(None) is None


def test_the_streamlit_command_runs_in_this_process(capsys):
    with pytest.raises(SystemExit) as stopped:
        run_streamlit(["run", "--help"])
    assert stopped.value.code == 0
    assert "--server.address" in capsys.readouterr().out


def page_with_a_waiting_click():
    import streamlit as st
    from streamlit.runtime.scriptrunner import RerunData, get_script_run_ctx

    from dashboard.private_api import read_state

    seen = st.session_state.setdefault("seen", [])

    def edited():
        get_script_run_ctx().script_requests.request_rerun(RerunData())
        seen.append(read_state("box"))
        seen.append(st.session_state["box"])

    st.checkbox("Box", key="box", on_change=edited)


def test_only_read_state_gets_an_edit_while_another_click_waits():
    app = AppTest.from_function(page_with_a_waiting_click, default_timeout=120).run()
    assert app.checkbox[0].check().run().session_state["seen"] == [True]
