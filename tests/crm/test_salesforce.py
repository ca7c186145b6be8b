import json
import re
from base64 import b64encode
from datetime import datetime
from email.utils import parsedate_to_datetime

from defusedxml import ElementTree

from core.models import OutboxEntry
from crm.queueing import READ
from crm.vendor import is_hmac
from tests.crm.contract import Contract, OAuthContract, app_files
from tests.crm.desk import BILLING_TAG, CHARGED, send
from tests.crm.fake import Delivery, FakeCrm, route, signature

API = r"/services/data/v\d\d\.0"
ORGANIZATION = "00D000000000001AAA"
OUTBOUND = "http://soap.sforce.com/2005/09/outbound"
USER_TYPES = {"customer": "Standard", "agent": "Standard", "bot": "AutomatedProcess"}
SOQL = re.compile(
    r"SELECT (?P<columns>.+) FROM Case(?: WHERE (?P<where>.+?))?(?: ORDER BY Id)?(?: LIMIT (?P<limit>\d+))?"
)
SUBQUERY = re.compile(r", \(SELECT (.+?) FROM (\w+) .+?\)")


def iso(moment):
    return moment and f"{moment:%Y-%m-%dT%H:%M:%S}.000+0000"


def error(status, code):
    return status, [{"errorCode": code, "message": "It can quote what was sent."}]


def selected(record, columns):
    names = [column.partition(".")[0].lower() for column in columns.split(", ")]
    spellings = {name.lower(): name for name in record}
    return {spellings[name]: record[spellings[name]] for name in names}


class FakeSalesforce(FakeCrm):
    name = "salesforce"
    settings = {
        "account_id": ORGANIZATION[:15],
        "client_id": "consumer key",
        "client_secret": "consumer secret",
        "tags_field": "voc_tags__c",
        "rating_field": "Rating__c",
    }
    topic_field, category_field = "VoC_Topic__c", "Reason"
    good_rating = 5
    throttled = error(403, "REQUEST_LIMIT_EXCEEDED")
    through_portal = False

    def __init__(self):
        super().__init__()
        self.rest = []  # Of the last query.

    def new_id(self):
        return f"500{next(self.numbers):012}AAA"

    def events_for(self, case, what, organization=ORGANIZATION):
        if what == "deleted":
            return []
        message = f"""<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>
          <notifications xmlns="{OUTBOUND}"><OrganizationId>{organization}</OrganizationId><SessionId/>
            <Notification><Id>04l{next(self.numbers):012}AAA</Id>
              <sObject xmlns:sf="urn:sobject.enterprise.soap.sforce.com"><sf:Id>{case.id}</sf:Id></sObject>
            </Notification>
          </notifications></s:Body></s:Envelope>"""
        return [message.encode()]

    def signed(self, url, body):
        return Delivery(url, body, {}, "text/xml; charset=utf-8")

    def forgeries(self, signed, body):
        address = signed(body).url.partition("?")[0]
        return [self.signed(address + query, body) for query in ("", "?key=", "?key=0", "?key=%C3%A9")]

    def accepts(self, answer):
        acknowledged = ElementTree.fromstring(answer.content).findtext(f".//{{{OUTBOUND}}}Ack")
        return (answer.status_code, acknowledged) == (200, "true") and answer["Content-Type"].startswith("text/xml")

    def signed_request(self, case, secret="consumer secret"):
        context = {
            "user": {"userName": "ana@example.com"},
            "organization": {"organizationId": ORGANIZATION},
            "environment": {"record": {"attributes": {"type": "Case"}, "Id": case.id}},
        }
        encoded = b64encode(json.dumps({"algorithm": "HMACSHA256", "context": context}).encode())
        return f"{signature(secret, encoded)}.{encoded.decode()}"

    def open_sidebar(self, browser, vendor, case, genuine=True):
        signed = self.signed_request(case) if genuine else self.signed_request(case, "another secret")
        return browser.post(vendor.sidebar_values()["Canvas address"], {"signed_request": signed})

    def refusal(self, call):
        token = call.headers.get("authorization", "").removeprefix("Bearer ")
        return None if "oauth2" in call.path or token in self.tokens else error(401, "INVALID_SESSION_ID")

    @route("POST", "/services/oauth2/token")
    def token(self, call):
        if call.form != {
            "grant_type": "client_credentials",
            "client_id": "consumer key",
            "client_secret": "consumer secret",
        }:
            return 400, {"error": "invalid_client"}
        return 200, {"access_token": self.issue_token(), "instance_url": self.url, "token_type": "Bearer"}

    def record(self, case):
        return {
            "Id": case.id,
            "IsDeleted": case.deleted,
            "Subject": case.subject or None,
            "Description": case.posts[0].text if case.posts[0].author == "customer" else None,
            "Status": "Closed" if case.solved_at else "New",
            "IsClosed": bool(case.solved_at),
            "CreatedDate": iso(case.created_at),
            "ClosedDate": iso(case.solved_at),
            "SystemModstamp": iso(case.updated_at),
            "LastModifiedDate": iso(case.updated_at),
            "Origin": "Email",
            "OwnerId": case.group,
            "ContactId": "003000000000055AAA",
            "Account": {"Name": case.organisation} if case.organisation else None,
            "VoC_Tags__c": ";".join(case.tags) or None,
            "VoC_Topic__c": case.fields.get("VoC_Topic__c"),
            "Reason": case.fields.get("Reason"),
            "Rating__c": 5.0 if case.satisfied else None,
        }

    def children(self, case, relationship):
        for post in case.posts:
            row = {"IsDeleted": False, "CreatedDate": iso(post.at)}
            incoming = post.author == "customer"
            if relationship == "CaseComments" and (post.private or self.through_portal):
                author = {"Profile": {"UserType": "CspLitePortal" if incoming else USER_TYPES[post.author]}}
                yield {**row, "CreatedBy": author, "CommentBody": post.text, "IsPublished": not post.private}
            elif relationship == "EmailMessages" and not (post.private or self.through_portal):
                row.update(CreatedBy={"UserType": USER_TYPES[post.author]}, Status="0" if incoming else "3")
                yield {**row, "TextBody": post.text, "HtmlBody": None, "Incoming": incoming}

    def matches(self, case, condition):
        name, operator, value = condition.split(" ")
        if name == "SystemModstamp" and operator == ">=":
            return case.updated_at >= datetime.fromisoformat(value)
        return {("Id", "="): str.__eq__, ("Id", ">"): str.__gt__}[name, operator](case.id, value.strip("'"))

    @route("GET", f"{API}/(query|queryAll)")
    def query(self, call, resource):
        soql = SOQL.fullmatch(SUBQUERY.sub("", call.query["q"]))
        columns = soql["columns"].lower().split(", ")
        if len(set(columns)) < len(columns):
            return error(400, "INVALID_FIELD")
        cases = [case for case in self.cases.values() if resource == "queryAll" or not case.deleted]
        for condition in filter(None, (soql["where"] or "").split(" AND ")):
            cases = [case for case in cases if self.matches(case, condition)]
        self.rest = []
        for case in cases[: int(soql["limit"] or 2000)]:
            try:
                record = selected(self.record(case), soql["columns"])
            except KeyError:
                return error(400, "INVALID_FIELD")
            for child_columns, relationship in SUBQUERY.findall(call.query["q"]):
                rows = [selected(row, child_columns) for row in self.children(case, relationship)]
                record[relationship] = {"done": True, "records": rows} if rows else None
            self.rest.append(record)
        return self.more(call)

    @route("GET", f"{API}/query(?:All)?/01g-2")
    def more(self, call):
        """A batch can be smaller than was asked for."""
        batch, self.rest = self.rest[:2], self.rest[2:]
        link = {"nextRecordsUrl": "/services/data/v64.0/query/01g-2"} if self.rest else {}
        return 200, {"done": not self.rest, "records": batch, **link}

    @route("PATCH", rf"{API}/sobjects/Case/(\w+)")
    def write_case(self, call, case_id):
        case, condition = self.cases[case_id], call.headers.get("if-unmodified-since")
        if condition and case.updated_at > parsedate_to_datetime(condition):
            return 412, b""
        record = self.record(case)
        spellings = {name.lower(): name for name in record}
        record.update({spellings[name.lower()]: value for name, value in call.json.items()})
        self.edit(
            case,
            tags=[tag for tag in (record["VoC_Tags__c"] or "").split(";") if tag],
            fields={name: record[name] for name in ("VoC_Topic__c", "Reason")},
            group=case.group if call.headers.get("sforce-auto-assign") == "FALSE" else "the default owner",
        )
        return 204, b""

    @route("POST", f"{API}/sobjects/CaseComment")
    def write_comment(self, call):
        if len(call.json["CommentBody"].encode()) > 4000:
            return error(400, "STRING_TOO_LONG")
        self.post(
            self.cases[call.json["ParentId"]], "agent", call.json["CommentBody"], private=not call.json["IsPublished"]
        )
        return 201, {"id": "00a000000000001AAA", "success": True}


class TestSalesforce(Contract, OAuthContract):
    fake = FakeSalesforce

    def test_a_write_leaves_the_case_with_its_owner(self, desk, crm):
        case = crm.open(CHARGED, group="005000000000009AAA")

        desk.settle()

        assert (case.tags, case.group) == ([BILLING_TAG], "005000000000009AAA")

    def test_of_public_comments_only_a_portal_users_are_the_customers(self, desk, crm):
        crm.through_portal = True
        crm.open(("agent", "How can we help with your parcel?"), CHARGED)

        desk.settle()

        assert desk.messages.get().text == CHARGED

    def test_a_sandboxs_message_is_acknowledged_and_ignored_and_entities_are_refused(self, desk, crm):
        case = crm.open(CHARGED)
        [body] = crm.events_for(case, "created", organization="00D000000000002AAA")

        assert crm.accepts(send(desk.signed(body)))
        assert send(desk.signed(b'<!DOCTYPE a [<!ENTITY b "c">]>' + crm.events[0])).status_code == 400
        assert not OutboxEntry.objects.filter(kind=READ).exists()

    def test_the_test_button_names_a_field_that_does_not_exist(self, desk, crm):
        crm.open(CHARGED)
        desk.configure(extra_fields="Origin, Typo__c")

        assert "Salesforce answered INVALID_FIELD; check the fields" in desk.press("test")

    def test_the_package_holds_the_page_that_it_names(self, desk):
        files = app_files(desk)

        name = ElementTree.fromstring(files["package.xml"]).findtext(".//{*}members")
        assert "<apex:canvasApp" in files[f"pages/{name}.page"]
        assert f"pages/{name}.page-meta.xml" in files


def test_the_canvas_signature_vector_passes():
    assert is_hmac("VI021K90/j/0wqxtHVLDcSDuR3tNWIQdMywAvAisCJ4=", "demo-secret", b"eyJ1c2VySWQiOiIwMDVkZW1vIn0=")
