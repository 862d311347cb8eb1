"""The Files and Batch endpoints, answering with the SDK's own types."""

import email
import json
import time

from openai.types import Batch, FileObject

from support.server import ChatServer, Raw, error


class BatchServer(ChatServer):
    """A batch ends on its second poll, as `outcome` says from its number and its lines."""

    def __init__(self):
        super().__init__()
        self.files = {}
        self.deleted = []
        self.batches = {}
        self.submitted = []
        self.holds = False
        self.loses_reply_to_create = False
        # The final status, and how many of the lines were done.
        self.outcome = lambda number, lines: ("completed", len(lines))

    def handle_call(self, method, path, headers, content):
        match method, path.split("?")[0].split("/")[2:]:
            case "POST", ["files"]:
                return self._upload(headers, content)
            case "GET", ["files", file_id, "content"]:
                content = None if file_id in self.deleted else self.files.get(file_id)
                return error(404, "No such file.") if content is None else Raw(200, content)
            case "DELETE", ["files", file_id]:
                return self._delete(file_id)
            case "POST", ["batches"]:
                return self._create(json.loads(content))
            case "GET", ["batches"]:
                data = [batch.to_dict() for batch in reversed(self.batches.values())]
                return Raw(200, {"object": "list", "data": data, "has_more": False})
            case "GET", ["batches", batch_id]:
                return self._poll(batch_id)
        return super().handle_call(method, path, headers, content)

    def _delete(self, file_id):
        if file_id in self.deleted or file_id not in self.files:
            return error(404, "No such file.")
        self.deleted.append(file_id)
        return Raw(200, {"id": file_id, "object": "file", "deleted": True})

    def _store(self, content):
        file_id = f"file-{len(self.files)}"
        self.files[file_id] = content
        return file_id

    def _upload(self, headers, content):
        form = email.message_from_bytes(
            f"Content-Type: {headers['Content-Type']}\n\n".encode() + content
        )
        parts = {
            part.get_param("name", header="content-disposition"): part
            for part in form.get_payload()
        }
        data = parts["file"].get_payload(decode=True)
        stored = FileObject(
            id=self._store(data.decode()),
            bytes=len(data),
            created_at=1,
            filename=parts["file"].get_filename(),
            object="file",
            purpose=parts["purpose"].get_payload(),
            status="processed",
        )
        return Raw(200, stored.to_dict())

    def _create(self, given):
        lines = [
            json.loads(line) for line in self.files[given["input_file_id"]].split("\n") if line
        ]
        if len({line["custom_id"] for line in lines}) < len(lines):
            return error(400, "Duplicate custom_id.")
        self.expiry = given.pop("output_expires_after", None)
        batch = Batch(
            id=f"batch_{len(self.batches)}",
            created_at=int(time.time()),
            object="batch",
            status="validating",
            **given,
        )
        self.batches[batch.id] = batch
        self.submitted.append(lines)
        lost, self.loses_reply_to_create = self.loses_reply_to_create, False
        return Raw(0) if lost else Raw(200, batch.to_dict())

    def _poll(self, batch_id):
        batch = self.batches[batch_id]
        if batch.status == "validating":
            changes = {"status": "in_progress"}
        else:
            changes = (
                self._finish(int(batch_id[6:]))
                if batch.status == "in_progress" and not self.holds
                else {}
            )
        self.batches[batch_id] = Batch.model_validate(batch.to_dict() | changes)
        return Raw(200, self.batches[batch_id].to_dict())

    def _finish(self, number):
        lines = self.submitted[number]
        status, done = self.outcome(number, lines)
        if status == "failed":
            return {
                "status": status,
                "errors": {"data": [{"code": done, "message": f"Failed: {done}."}]},
            }
        files = {"output_file_id": "", "error_file_id": ""}
        for position, line in reversed(list(enumerate(lines))):
            result = {
                "custom_id": line["custom_id"],
                "response": None,
                "error": {"code": "batch_expired", "message": "Expired."},
            }
            reply = self.reply_to(line["body"]) if position < done else None
            if reply:
                result |= {
                    "response": {"status_code": reply.status, "body": reply.body},
                    "error": None,
                }
            files["output_file_id" if reply and reply.status == 200 else "error_file_id"] += (
                json.dumps(result, ensure_ascii=False) + "\n"
            )
        return {"status": status} | {
            key: self._store(content) for key, content in files.items() if content
        }
