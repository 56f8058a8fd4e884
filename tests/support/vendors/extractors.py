"""Stand-ins for the platforms that extract. Each also serves its vendor's parse arms, and keeps one bill for both."""

import base64
import json

from tests.support.standin import Reply
from tests.support.vendors import parsers
from tests.support.vendors.base import VendorStandIn
from tests.support.vendors.invented import nodes

_TIME = "2026-12-01T00:00:00Z"
_BAD_SCHEMA = {"detail": "Invalid schema."}
_BAD_TYPE = {"detail": "Unsupported file type."}


def _is_flat(schema):
    return all("$ref" not in node and not isinstance(node.get("type"), list) for node in nodes(schema))


def _at(rate):
    return lambda pages: pages * rate


class Reducto(parsers.Reducto):
    routes = (*parsers.Reducto.routes, ("POST", "/extract_async", "submit_extraction"))
    extraction_manners = (*parsers.Reducto.manners, "in_credits")

    def upload(self, request):
        return Reply(_BAD_TYPE, 415) if request.file_type() == "xml" else super().upload(request)

    def submit_extraction(self, request):
        body = dict(request.json)
        # The SDK spells `async` otherwise, and only the changelog has `alpha`.
        known = {name: value for name, value in body["settings"].items() if name != "alpha"}
        self.shaped("reducto.types:ExtractRunJobParams", {"async_": body.pop("async"), **body, "settings": known})
        assert known["citations"] == {"enabled": False}
        file = body["input"].removeprefix("reducto://")
        job = self.take_extraction(
            self.files[file],
            body["instructions"]["schema"],
            file_type=self.file_types[file],
            cache_key=json.dumps([body["settings"], body["parsing"]]),
            usd=_at(0.06 if self.manner == "in_credits" else 0.04 if known["deep_extract"] else 0.02),
        )
        return self.shaped("reducto.types.shared:AsyncExtractResponse", {"job_id": job.id})

    def result(self, job):
        if job.schema is None:
            return super().result(job)
        usage = {"num_pages": len(job.pages), "num_fields": 9}
        if self.manner == "in_credits":
            usage["credits"] = job.usd / 0.015
        result = [job.value]
        if self.manner == "by_url":
            result = {"type": "url", "url": self.storage.link(job.id, result), "result_id": job.id}
        return self.shaped("reducto.types:V3Extract", {"response_type": "v3_extract", "result": result, "usage": usage})


class Extend(parsers.Extend):
    routes = (
        *parsers.Extend.routes,
        ("POST", "/extract_runs", "submit_extraction"),
        ("GET", "/extract_runs/(.+)", "poll_extraction"),
    )
    extraction_manners = ("empty", "failed")
    _KEYWORDS = frozenset(
        ["type", "description", "enum", "extend:type", "items", "properties", "required", "additionalProperties"]
    )

    def _allows(self, node, is_item=False):
        if node.keys() - self._KEYWORDS:
            return False
        if node["type"] == "object":
            children = node.get("properties")
            is_closed = node.get("additionalProperties") is False
            return is_closed and children and "id" not in children and all(map(self._allows, children.values()))
        if node["type"] == "array":
            return not is_item and self._allows(node["items"], is_item=True)
        if is_item:
            return isinstance(node["type"], str) and "enum" not in node
        *choices, last = node.get("enum", [None])
        return node["type"][1:] == ["null"] and last is None and all(isinstance(one, str) for one in choices)

    def _in_its_names(self, value, schema):
        """A result that a test has set has the name that Extend reserves."""
        if isinstance(value, list):
            return [self._in_its_names(item, schema.get("items", {})) for item in value]
        if not isinstance(value, dict):
            return value
        asked = schema.get("properties", {})
        alias = next(
            (name for name in asked if name.startswith(("id__renamed", "id_field")) and name not in value), "id"
        )
        named = {alias if name == "id" else name: item for name, item in value.items()}
        return {name: self._in_its_names(item, asked.get(name, {})) for name, item in named.items()}

    def _extract_run(self, job, status, **more):
        file = self._file("file") | {"metadata": {"pageCount": float(job.page_count)}}
        run = {"object": "extract_run", "id": job.id, "status": status, "file": file, "config": {"schema": job.schema}}
        run |= {"reviewed": False, "edited": False, "dashboardUrl": "-", "createdAt": _TIME, "updatedAt": _TIME}
        return self.shaped("extend_ai.types:ExtractRun", run | more)

    def submit_extraction(self, request):
        assert (request.headers["x-extend-api-version"], set(request.json)) == ("2026-02-09", {"file", "config"})
        config = self.shaped("extend_ai.types:ExtractConfigJson", request.json["config"])
        if not self._allows(config["schema"]):
            return Reply({"code": "INVALID_REQUEST", "message": "Invalid schema.", "retryable": False}, 400)
        file, rate = request.json["file"]["id"], 0.08 if "advancedOptions" in config else 0.05
        job = self.take_extraction(
            self.files[file], config["schema"], file_type=self.file_types[file], cache_key=file, usd=_at(rate)
        )
        return self._extract_run(job, "PROCESSING")

    def poll_extraction(self, request, id_):
        job = self.polled(id_)
        if not job.done:
            return self._extract_run(job, "PROCESSING")
        if self.manner == "failed":
            return self._extract_run(job, "FAILED", failureReason="INVALID_CONFIGURATION")
        usage = {"credits": job.usd / 0.01 - 2 * job.page_count, "totalCredits": job.usd / 0.01}
        output = {"value": self._in_its_names(job.value, job.schema), "metadata": {}}
        return self._extract_run(job, "PROCESSED", usage=usage, output=output)


class LlamaCloud(parsers.LlamaParse):
    routes = (
        *parsers.LlamaParse.routes,
        ("POST", "/api/v2/extract", "submit_extraction"),
        ("GET", "/api/v2/extract/(.+)", "poll_extraction"),
    )
    extraction_manners = (*parsers.LlamaParse.manners, "not_yet_billed")

    def _extract_job(self, job, status, **more):
        state = {"id": job.id, "file_input": "file", "project_id": "p", "created_at": _TIME, "updated_at": _TIME}
        return self.shaped("llama_cloud.types:ExtractV2Job", {**state, "status": status, **more})

    def submit_extraction(self, request):
        file, configuration = request.json["file_input"], request.json["configuration"]
        without_schema = {"configuration": configuration | {"data_schema": {}}}  # The SDK's type of it is no check.
        self.shaped("llama_cloud.types:ExtractCreateParams", request.json | without_schema)
        assert configuration["tier"] == configuration["parse_tier"] == "agentic"
        if self.file_types[file] in ("tiff", "xml"):
            return Reply(_BAD_TYPE, 400)
        if not _is_flat(configuration["data_schema"]):
            return Reply(_BAD_SCHEMA, 400)
        job = self.take_extraction(
            self.files[file],
            configuration["data_schema"],
            file_type=self.file_types[file],
            cache_key=None if configuration.get("disable_cache") else "extract",
            usd=_at(25 * 0.00125),
        )
        return self._extract_job(job, "PENDING")

    def poll_extraction(self, request, id_):
        job = self.polled(id_)
        if not job.done:
            return self._extract_job(job, "RUNNING")
        if self.manner == "failed":
            return self._extract_job(job, "FAILED", error_message="The file is password protected.")
        billed = request.query.get("expand") == ["usage"] and self.manner != "not_yet_billed"
        extracting = 15 * job.page_count if billed else None
        usage = {"credits": 10 * job.page_count + (extracting or 0), "extract_credits": extracting}
        counts = {"num_pages_extracted": len(job.pages)}
        return self._extract_job(job, "COMPLETED", extract_result=job.value, usage=usage, metadata={"usage": counts})


class Datalab(parsers.Datalab):
    routes = (*parsers.Datalab.routes, ("POST", "/api/v1/extract", "submit_extraction"))

    def submit_extraction(self, request):
        form = {name: value for name, value in request.form.items() if name != "file"}
        assert form.pop("extraction_mode") == "balanced"  # Its documentation has this, and its SDK not yet.
        self.shaped("datalab_sdk.models:ExtractOptions", form)
        if request.file_type() in ("txt", "xml"):
            return Reply(_BAD_TYPE, 400)
        if not _is_flat(schema := json.loads(form["page_schema"])):
            return Reply(_BAD_SCHEMA, 422)
        cache_key = None if form.get("skip_cache") == "true" else "extract"
        job = self.take_extraction(
            request.form["file"], schema, file_type=request.file_type(), cache_key=cache_key, usd=_at(0.029)
        )
        return self.accepted("extract", job)

    def _cited(self, value):
        if not isinstance(value, dict):
            return [self._cited(item) for item in value] if isinstance(value, list) else value
        added = {"_citations": ["/page/0/Text/1"], "_meta": {"extraction_status": "EXTRACTED"}}
        cited = {name: self._cited(item) for name, item in value.items()}
        return cited | {name + ending: item for name in value for ending, item in added.items()}

    def result(self, job):
        extracted = {} if job.schema is None else {"extraction_schema_json": json.dumps(self._cited(job.value))}
        return super().result(job) | extracted


class Pulse(parsers.Pulse):
    routes = (*parsers.Pulse.routes, ("POST", "/schema", "next_step"))

    def __init__(self):
        super().__init__()
        self._stored = {}

    def submit(self, request):
        form, file_type = request.form, request.file_type()
        if "refine_options" in form:
            return super().submit(request)
        assert form["async"] == "true"
        if file_type in ("tiff", "xml", "txt"):
            return Reply({"error": "FILE_001"}, 400)
        if file_type in ("xlsx", "csv") and form["model"] == "pulse-ultra-2":
            return Reply({}, 500)
        rate = 0.15 if form["model"] == "pulse-ultra-2" else 0.015
        job = self.take_extraction(form["file"], {}, file_type=file_type, usd=_at(rate))
        if "storage" not in form:
            self._stored[f"stored-{job.id}"] = form["file"], file_type
        return self.accepted(job)

    def next_step(self, request):
        assert request.json["async"] is True
        config = self.shaped("pulse.types:SchemaConfig", request.json["schema_config"])
        for node in nodes(config["input_schema"]):
            choices = "".join(map(str, node.get("enum", [])))
            if set('"\\') & set(node.get("description", "")) or set('"\\/') & set(choices):
                return Reply({"error": "REQ_005"}, 400)
        data, file_type = self._stored[request.json["extraction_id"]]
        rate = 0.06 if config["effort"] else 0.015
        return self.accepted(self.take_extraction(data, config["input_schema"], file_type=file_type, usd=_at(rate)))

    def result(self, job):
        if not job.schema:
            return super().result(job, extraction_id=stored if (stored := f"stored-{job.id}") in self._stored else None)
        result = {"schema_id": "s", "version": 1, "schema_output": {"values": job.value, "citations": {}}}
        return self.shaped("pulse.types:SingleSchemaResponse", result | {"credits_used": job.usd / 0.015})


class Unstructured(parsers.Unstructured):
    routes = (
        *parsers.Unstructured.routes,
        ("POST", "/api/v1/jobs/", "submit_extraction"),
        ("GET", "/api/v1/jobs/([^/]+)", "poll_extraction"),
        ("GET", "/api/v1/jobs/([^/]+)/download", "download"),
    )
    extraction_manners = ("empty", "failed", "unwrapped")

    def submit_extraction(self, request):
        partitioner, extractor = json.loads(request.form["request_data"])["job_nodes"]
        assert (partitioner["type"], extractor["settings"]["output_mode"]) == ("partition", "extracted_data_only")
        schema = json.loads(extractor["settings"]["schema_to_extract"]["json_schema"])
        for node in nodes(schema):
            needs_all = node.get("required") == list(node.get("properties", {}))
            is_closed = "properties" not in node or (needs_all and node.get("additionalProperties") is False)
            if not is_closed or node.keys() & {"format", "default", "$schema"}:
                return Reply(_BAD_SCHEMA, 422)
        file_type = request.file_type("input_files")
        job = self.take_extraction(request.form["input_files"], schema, file_type=file_type, usd=_at(0.03))
        return {"job_information": {"id": job.id}}

    def poll_extraction(self, request, id_):
        if not self.polled(id_).done:
            return {"status": "IN_PROGRESS"}
        if self.manner == "failed":
            return {"status": "FAILED", "error": "The file is corrupt."}
        kinds = ("partition", "structured_data_extractor")
        files = [{"node_type": kind, "node_id": kind, "file_id": "f"} for kind in kinds]
        return {"status": "COMPLETED", "output_node_files": files}

    def download(self, request, id_):
        value, element = self.polled(id_).value, {"element_id": "e", "type": "Title", "text": "A", "metadata": {}}
        if request.query["node_id"] == ["partition"] or self.manner == "empty":
            return [element]
        wrapped = element | {"type": "DocumentData", "metadata": {"extracted_data": value}}
        return [value] if self.manner == "unwrapped" else [element, wrapped]


class DocuPipe(VendorStandIn):
    name, key_variable, key_header = "docupipe", "DOCUPIPE_API_KEY", "x-api-key"
    routes = (
        ("POST", "/schema", "keep_schema"),
        ("POST", "/document", "submit"),
        ("POST", "/v3/standardize", "next_step"),
        ("GET", "/job/(.+)", "poll"),
        ("GET", "/standardization/of-(.+)", "result"),
    )
    manners = ("empty", "failed", "late")
    usd_per_credit = 0.02
    """An operator's own, since none is on the card."""

    @classmethod
    def config(cls, credits):
        return {"price": {"usd_per_page": credits * cls.usd_per_credit, "usd_per_credit": cls.usd_per_credit}}

    def keep_schema(self, request):
        assert request.json["schemaName"]
        return {"schemaId": self.keep_file(request.json["jsonSchema"])}

    def submit(self, request):
        file = request.json["document"]["file"]
        data, file_type = base64.b64decode(file["contents"]), file["filename"].removeprefix("document.")
        credits = file_type not in ("csv", "xlsx", "txt", "xml")
        job = self.take_extraction(data, {}, file_type=file_type, usd=_at(credits * self.usd_per_credit))
        return {"documentId": self.keep_file(data, file_type), "jobId": job.id}

    def next_step(self, request):
        body = request.json
        file, credits = body["documentId"], {"standard": 2, "high": 4}[body["effortLevel"]]
        schema, usd = self.files[body["schemaId"]], _at(credits * self.usd_per_credit)
        job = self.take_extraction(self.files[file], schema, file_type=self.file_types[file], usd=usd)
        return {"jobId": job.id, "standardizationId": f"of-{job.id}"}

    def poll(self, request, id_):
        job = self.polled(id_)
        if not job.done:
            return {"status": "processing"}
        failed = {"status": "error", "errorMessage": "The file is corrupt."} if self.manner == "failed" else {}
        return {"status": "completed", "credits": job.usd / self.usd_per_credit, **failed}

    def result(self, request, id_):
        job = self.polled(id_)
        return Reply({"detail": "Not found"}, 404) if self.manner == "late" and job.polls < 8 else {"data": job.value}
