"""Made-up providers of email addresses, for the tests and the benchmark of `--first`."""

import json
import random
from collections import Counter
from itertools import permutations
from pathlib import Path
from urllib.parse import unquote

from support import reply


def known(rows, shares, seed=0, overlap="independent"):
    """Returns the rows that each provider knows. They may also be `nested` within each other, or `disjoint`."""
    chance = random.Random(seed)
    knows = {name: set() for name in shares}
    for row in rows:
        draw = chance.random()
        for name, share in shares.items():
            if overlap == "independent":
                draw = chance.random()
            if 0 <= draw < share:
                knows[name].add(row)
            if overlap == "disjoint":
                draw -= share
    return knows


def least_cost(rows, knows, costs=None, batch=1):
    """Returns what the best fixed order costs."""

    def cost_of(order):
        left = set(rows)
        total = 0
        for name in order:
            total += -(-len(left) // batch) * (costs or {}).get(name, 1)
            left -= knows[name]
        return total

    return min(map(cost_of, permutations(knows)))


def serve(server, knows, costs=None, batch=1, **keys):
    """Serves the providers, and writes `providers.yaml` with their services in the order of `knows`."""

    def record(name, row):
        return {"company": row, "email": f"{name}@{row}.example"}

    def answer(seen):
        name = seen.path.split("/")[1]
        if batch > 1:
            return [record(name, row) for row in unquote(seen.last).split(",") if row in knows[name]]
        return record(name, seen.last) if seen.last in knows[name] else reply("unknown", 404)

    services = {}
    for name in knows:
        server[f"/{name}/*"] = answer
        service = {
            "input": "company",
            "cost": (costs or {}).get(name, 1),
            "output": {"type": "email", "json": "email"},
        }
        if batch > 1:
            request = f"{server.url}/{name}/{{{{ inputs | join(',') }}}}"
            service["batch"] = {"size": batch, "request": request, "match": "company"}
        else:
            service["request"] = f"{server.url}/{name}/{{{{ input }}}}"
        services[name] = service | keys
    Path("providers.yaml").write_text(json.dumps({"services": services}))


def requests(server):
    return Counter(target.split("/")[1] for target in server.targets)


def companies(count, start=0):
    return [f"c{n}" for n in range(start, start + count)]
