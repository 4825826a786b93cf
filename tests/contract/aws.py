"""Serves moto's EC2 and Route 53 on loopback, corrected where the suite needs AWS's own behaviour.

Usage: aws.py PORT

Beside EC2's API, `/calls` lists what was asked of instances, `/actions` the IAM actions that the
provider has used, and `/state?id=ID&to=STATE` changes an instance behind the provider's back.
"""

import base64
import gzip
import hashlib
import io
import json
import sys
import threading
import time
from collections.abc import Iterable
from typing import Any
from unittest.mock import patch
from urllib.parse import parse_qsl
from wsgiref.types import StartResponse, WSGIEnvironment

from moto.core.models import DEFAULT_ACCOUNT_ID
from moto.ec2.models import ec2_backends
from moto.ec2.models.amis import Ami
from moto.ec2.models.elastic_block_store import EBSBackend
from moto.ec2.models.elastic_network_interfaces import NetworkInterface
from moto.moto_server.werkzeug_app import create_backend_app
from moto.route53.models import route53_backends
from werkzeug.serving import WSGIRequestHandler, run_simple
from werkzeug.wrappers import Request, Response

# These four stand in testkit/src/provider/ec2.rs too.
IMAGES = ["ami-0123456789abcdef0", "ami-0fedcba9876543210"]
MISSING_TYPE = "m7g.small"
SOLD_OUT_TYPE = "t4g.2xlarge"
UNSUPPORTED_ZONE = "eu-west-1f"
# And these in testkit/src/provider/addresses.rs.
ZONE_ID = "Z0123456789"
DOMAIN = "lab.example.org"
TAKEN_NAME = "www"
OVER_QUOTA_TAG = "over-quota"

# What Go's HTTP client reads at once, less the headers.
MAX_BUFFERED_BYTES = 3700

Query = dict[str, str]

ec2: Any = ec2_backends[DEFAULT_ACCOUNT_ID]["eu-west-1"]
route53: Any = route53_backends[DEFAULT_ACCOUNT_ID]["aws"]
moto_ec2 = create_backend_app("ec2")
moto_route53 = create_backend_app("route53")
one_at_a_time = threading.Lock()
calls: list[Query] = []
actions: set[str] = set()
elastic_ips: set[str] = set()


def correct_moto() -> None:
    for image in IMAGES:
        ec2.amis[image] = Ami(ec2, image, architecture="arm64", root_device_type="ebs")
    zones = ec2.zones["eu-west-1"]
    zones.append(type(zones[0])(UNSUPPORTED_ZONE, "eu-west-1", "euw1-az6"))

    # EC2 sends no association for a stopped instance. The provider takes an empty one for real.
    association = vars(NetworkInterface)["association"]
    or_none = property(lambda nic: association.fget(nic) or None)
    patch.object(NetworkInterface, "association", or_none).start()

    # EC2 lists only a volume's latest change. The provider waits for ever if there are two.
    name = "describe_volumes_modifications"
    changes = getattr(EBSBackend, name)
    patch.object(EBSBackend, name, lambda *args, **named: changes(*args, **named)[-1:]).start()

    zone = route53.create_hosted_zone(f"{DOMAIN}.", private_zone=False)
    route53.zones[ZONE_ID] = route53.zones.pop(zone.resource_id)
    zone.resource_id = ZONE_ID


def correct_addresses() -> None:
    """An Elastic IP outlasts a stop, and a running instance that loses one gets an address again."""
    for address in ec2.addresses:
        if address.instance and address.instance.state == "terminated":
            address.instance = address.eni = address.association_id = None
    elastic = {it.eni.id: it.public_ip for it in ec2.addresses if it.eni}
    for instance in ec2.all_instances():
        nic = instance.nics[0]
        had_elastic = nic.public_ip in elastic_ips
        if nic.id in elastic:
            nic.public_ip = elastic[nic.id]
        elif had_elastic or not nic.public_ip:
            nic.public_ip = None
            if instance.state == "running":
                nic.check_auto_public_ip()
    elastic_ips.update(elastic.values())


def refusal(query: Query) -> tuple[str, str] | None:
    """The errors that moto lacks. Only their codes, and the zone's message, are EC2's own words."""
    match query["Action"]:
        case "RunInstances":
            interface = query.get("NetworkInterface.1.NetworkInterfaceId")
            if interface and interface not in ec2.enis:
                return "InvalidNetworkInterfaceID.NotFound", "No such interface."
            if query["ImageId"] not in IMAGES:
                return "InvalidAMIID.NotFound", "No such image."
            if "KeyName" in query and query["KeyName"] not in ec2.key_pairs:
                return "InvalidKeyPair.NotFound", "No such key pair."
            subnet = query.get("NetworkInterface.1.SubnetId") or query.get("SubnetId")
            if subnet and ec2.get_subnet(subnet).availability_zone == UNSUPPORTED_ZONE:
                return "Unsupported", (
                    f"Your requested instance type ({query['InstanceType']}) is not supported "
                    f"in your requested Availability Zone ({UNSUPPORTED_ZONE})."
                )
        case "ModifyInstanceAttribute" if query.get("InstanceType.Value") == MISSING_TYPE:
            return "InvalidInstanceAttributeValue", "No such type."
        case "ModifyNetworkInterfaceAttribute" if "SecurityGroupId.1" in query:
            if not ec2.get_security_group_from_id(query["SecurityGroupId.1"]):
                return "InvalidGroup.NotFound", "No such group."
        case "AllocateAddress" if OVER_QUOTA_TAG in query.values():
            return "AddressLimitExceeded", "No more addresses."
        case "AssociateAddress" if {"InstanceId", "NetworkInterfaceId"} <= query.keys():
            return "InvalidParameterCombination", "Not both."
        case "StartInstances":
            if ec2.get_instance(query["InstanceId.1"]).instance_type == SOLD_OUT_TYPE:
                return "InsufficientInstanceCapacity", "None is left."
    return None


def correct_result(query: Query) -> None:
    match query["Action"]:
        case "RunInstances" | "ModifyNetworkInterfaceAttribute":
            # EC2 lists the groups of an instance's interface as the instance's own.
            for instance in ec2.all_instances():
                instance.security_groups = list(instance.nics[0]._group_set)
        case "ImportKeyPair":
            # EC2's fingerprint of an Ed25519 key is the one that ssh-keygen prints.
            kind, blob, *_ = base64.b64decode(query["PublicKeyMaterial"]).split()
            if kind == b"ssh-ed25519":
                digest = hashlib.sha256(base64.b64decode(blob)).digest()
                ec2.key_pairs[query["KeyName"]].key_fingerprint = base64.b64encode(digest).decode()


def set_state(instance_id: str, state: str) -> None:
    """moto moves an instance between running, stopped and terminated at once."""
    instance = ec2.get_instance(instance_id)
    match state:
        case "running":
            instance.start()
        case "stopped":
            instance.stop()
        case "terminated":
            instance.terminate()
            for nic in instance.nics.values():
                ec2.enis.pop(nic.id, None)
        case _:
            instance._state.name = state


def record(query: Query) -> None:
    if instance_id := query.get("InstanceId.1") or query.get("InstanceId"):
        tags = {it["key"]: it["value"] for it in ec2.get_instance(instance_id).get_tags()}
        calls.append({**query, "Name": tags["Name"]})


def note_actions(request: Request, query: Query) -> None:
    """A call that tags what it creates needs CreateTags too."""
    if "Credential=console/" not in request.headers["Authorization"]:
        actions.add(f"ec2:{query['Action']}")
        if any(key.startswith("TagSpecification.") for key in query):
            actions.add("ec2:CreateTags")


def route53_action(request: Request) -> str:
    """A call that is not known here keeps its path, which no policy allows."""
    match request.method, request.path.strip("/").split("/")[1:]:
        case "GET", ["hostedzone", _]:
            return "GetHostedZone"
        case "GET", ["hostedzone", _, "rrset"]:
            return "ListResourceRecordSets"
        case "POST", ["hostedzone", _, "rrset"]:
            return "ChangeResourceRecordSets"
        case "GET", ["change", _]:
            return "GetChange"
    return f"{request.method} {request.path}"


def forward(app: Any, request: Request, body: bytes) -> Response:
    environ = {**request.environ, "wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))}
    return Response.from_app(app, environ, buffered=True)


def answer_for_route53(request: Request) -> Response:
    """moto refuses a second record of one name only if it also has the same address."""
    actions.add(f"route53:{route53_action(request)}")
    body = request.get_data()
    if b"CREATE" in body and f"<Name>{TAKEN_NAME}.{DOMAIN}".encode() in body:
        message = f"Tried to create resource record set [name='{TAKEN_NAME}'] but it already exists"
        error = f"<Error><Code>InvalidChangeBatch</Code><Message>{message}</Message></Error>"
        return Response(f"<ErrorResponse>{error}</ErrorResponse>", 400)
    return forward(moto_route53, request, body)


def answer(request: Request) -> Response:
    if request.path.startswith("/2013-04-01/"):
        return answer_for_route53(request)
    correct_addresses()
    if request.path == "/calls":
        return Response(json.dumps([it for it in calls if request.args["of"] in it["Name"]]))
    if request.path == "/actions":
        return Response(json.dumps(sorted(actions)))
    if request.path == "/state":
        set_state(request.args["id"], request.args["to"])
        return Response()

    query = dict(parse_qsl(request.get_data(as_text=True)))
    note_actions(request, query)
    if not query["Action"].startswith("Describe"):
        record(query)
    if refused := refusal(query):
        error = "<Error><Code>{}</Code><Message>{}</Message></Error>".format(*refused)
        return Response(f"<Response><Errors>{error}</Errors></Response>", 400)
    # EC2 takes an address from the instance that has it, unless it is told not to.
    default = b"&AllowReassociation=true" if query["Action"] == "AssociateAddress" else b""
    response = forward(moto_ec2, request, request.get_data() + default)
    if response.status_code == 200:
        correct_result(query)
        if query["Action"] == "RunInstances":
            key = next(key for key, value in query.items() if value == "Name")
            calls.append({**query, "Name": query[key.replace(".Key", ".Value")]})
    return response


class OneWrite(WSGIRequestHandler):
    """Sends an answer's headers and its body together."""

    wbufsize = -1


def application(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
    """On a busy machine, an answer can overtake the end of the SDK's own sending. The SDK then closes
    the connection and fails with "use of closed network connection", unless it has already read the
    whole answer. So each one is made to fit in its first read, or else comes late, as AWS's do.
    """
    request = Request(environ)
    with one_at_a_time:
        response = answer(request)
    if request.accept_encodings.quality("gzip"):
        response.set_data(gzip.compress(response.get_data()))
        response.content_encoding = "gzip"
    if len(response.get_data()) > MAX_BUFFERED_BYTES:
        time.sleep(0.2)
    return response(environ, start)


if __name__ == "__main__":
    correct_moto()
    run_simple("127.0.0.1", int(sys.argv[1]), application, threaded=True, request_handler=OneWrite)
