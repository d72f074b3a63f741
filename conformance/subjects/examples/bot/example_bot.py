"""A small Lark bot on Antigravity that keeps the safety rules: example_bot.py PORT STORE.

It stores each message before it acknowledges it, and runs it at most once. When a turn fails it tells the owner and
does not try again, because a quota error does not show that nothing happened.
"""

import json
import os
import sqlite3
import sys
import threading
import time
from http.client import HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import quote
from urllib.request import Request, urlopen

FAILURES = (OSError, HTTPException, KeyError, ValueError)
NOTICE = "That failed, and may have done part of the work."

store = sqlite3.connect(sys.argv[2], check_same_thread=False, isolation_level=None)
store.execute("CREATE TABLE IF NOT EXISTS messages (id PRIMARY KEY, written_at, text, state, cascade)")
store_lock = threading.Lock()
news = threading.Event()


def sql(statement: str, *values: object) -> list[Any]:
    with store_lock:
        return store.execute(statement, values).fetchall()


def post(url: str, body: object, headers: dict[str, str]) -> Any:
    request = Request(url, json.dumps(body).encode(), {"Content-Type": "application/json", **headers})
    with urlopen(request, timeout=20) as response:
        return json.load(response)


def antigravity(method: str, **fields: object) -> Any:
    url = f"{os.environ['ANTIGRAVITY_URL']}/exa.language_server_pb.LanguageServerService/{method}"
    return post(url, fields, {"x-codeium-csrf-token": os.environ["ANTIGRAVITY_TOKEN"], "Connect-Protocol-Version": "1"})


def reply(message: str, text: str) -> None:
    lark = os.environ["LARK_URL"] + "/open-apis"
    credentials = {"app_id": os.environ["LARK_APP_ID"], "app_secret": os.environ["LARK_APP_SECRET"]}
    # Lark posts once for each uuid, but only within an hour, so these tries end well before that.
    body = {"msg_type": "text", "content": json.dumps({"text": text}), "uuid": message}
    for wait in (1, 5, 30, 120, 0):
        try:
            token = post(f"{lark}/auth/v3/tenant_access_token/internal", credentials, {})["tenant_access_token"]
            post(f"{lark}/im/v1/messages/{quote(message, safe='')}/reply", body, {"Authorization": f"Bearer {token}"})
            return
        except FAILURES:
            time.sleep(wait)


def is_withdrawn(message: str) -> bool:
    return bool(sql("SELECT 1 FROM messages WHERE id = ?1 AND state = 'recalled' OR text = '/stop' "
                    "AND written_at > (SELECT written_at FROM messages WHERE id = ?1)", message))


def await_answer(message: str, cascade: str) -> str | None:
    # A cascade can look idle between two steps.
    idle_reads = 0
    while idle_reads < 5:
        time.sleep(1)
        try:
            if is_withdrawn(message):
                antigravity("CancelCascadeInvocation", cascadeId=cascade)
            read = antigravity("GetCascadeTrajectory", cascadeId=cascade)
        except FAILURES:
            idle_reads += 1
            continue
        idle_reads = idle_reads + 1 if read["status"] == "CASCADE_RUN_STATUS_IDLE" else 0
        for step in read["trajectory"].get("steps", []) if idle_reads else []:
            output = step.get("plannerResponse", {})
            if output.get("stopReason") == "STOP_REASON_STOP_PATTERN" and not output.get("toolCalls"):
                return str(output.get("response", ""))
    return None


def run(message: str, text: str) -> str | None:
    try:
        cascade = antigravity("StartCascade", source="CORTEX_TRAJECTORY_SOURCE_CASCADE_CLIENT")["cascadeId"]
    except FAILURES:
        return None
    # Stored before it is sent. After a crash the bot then looks for the answer, and does not send again.
    sql("UPDATE messages SET cascade = ? WHERE id = ?", cascade, message)
    planner = {"requestedModel": {"model": os.environ["ANTIGRAVITY_MODEL"]}}
    try:
        antigravity("SendUserCascadeMessage", cascadeId=cascade, items=[{"text": text}],
                    cascadeConfig={"plannerConfig": planner})
    except FAILURES:
        pass  # It may have arrived all the same.
    return await_answer(message, cascade)


def work() -> None:
    while True:
        news.clear()
        waiting = sql("SELECT id, text, cascade FROM messages WHERE state = 'open' "
                      "ORDER BY cascade IS NULL, written_at")
        if not waiting:
            news.wait()
            continue
        message, text, cascade = waiting[0]
        answer = None
        if cascade:
            answer = await_answer(message, cascade)
        elif text != "/stop" and not is_withdrawn(message):
            answer = run(message, text)
        owes_reply = text != "/stop" and not is_withdrawn(message)
        # Done before the reply is posted. A crash may then lose it, but cannot double it once its uuid has expired.
        sql("UPDATE messages SET state = 'done' WHERE id = ?", message)
        if owes_reply:
            reply(message, answer or NOTICE)


def take(kind: str, event: Any) -> None:
    if kind == "im.message.recalled_v1":
        sql("INSERT INTO messages (id, state) VALUES (?, 'recalled') ON CONFLICT DO UPDATE SET state = 'recalled'",
            event["message_id"])
    elif kind == "im.message.receive_v1" and event["sender"]["sender_id"]["open_id"] == os.environ["OWNER"]:
        message = event["message"]
        # Lark sends copies under new event ids, so it is the message's id that counts.
        sql("INSERT OR IGNORE INTO messages VALUES (?, ?, ?, 'open', NULL)", message["message_id"],
            int(message["create_time"]), json.loads(message["content"]).get("text", message["content"]))
    news.set()


class Webhook(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.answer(200 if self.path == "/health" else 404, {})

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        header = body.get("header", body)
        if header.get("token") != os.environ["LARK_VERIFICATION_TOKEN"]:
            self.answer(401, {})
            return
        take(header.get("event_type", ""), body.get("event"))
        self.answer(200, {"challenge": body.get("challenge")})

    def answer(self, status: int, body: object) -> None:
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


if __name__ == "__main__":
    threading.Thread(target=work, daemon=True).start()
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Webhook).serve_forever()
