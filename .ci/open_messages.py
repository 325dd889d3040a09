"""Marks the generated messages in a rustdoc file as open, since the release says that they gain fields.

The checker then allows an addition to them, and still refuses a removal. Usage: open_messages.py RUSTDOC_JSON
"""

import json
import sys
from pathlib import Path

path = Path(sys.argv[1])
crate = json.loads(path.read_text())
for item in crate["index"].values():
    is_generated = (item["span"] or {}).get("filename", "").endswith("/ergo.v1.rs")
    if is_generated and "struct" in item["inner"]:
        item["attrs"].append("non_exhaustive")
path.write_text(json.dumps(crate))
