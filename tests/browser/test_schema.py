"""The plans' JSON Schema, with a validator that is not ours."""

import json
import subprocess
import unittest

import jsonschema
import tomllib
from pages import ERGO, ROOT


class Schema(unittest.TestCase):
    def test_it_takes_good_plans_and_refuses_bad_ones(self):
        schema = json.loads(subprocess.check_output([ERGO, "schema"]))
        folders = ["plans", "plans/characters", "plans/experiment", "fuzz/seeds/plan", "tests/fixtures/*/golden/**"]
        plans = [path for folder in folders for path in ROOT.glob(f"{folder}/*.toml")]
        self.assertGreater(len(plans), 18)
        for path in plans:
            jsonschema.validate(tomllib.loads(path.read_text()), schema)
        drives = [{"priorty": 1}, {"arbiter": "latch"}, {"every": "2 weeks"}, {"ramp": {"increment": 0}}]
        for drive in [*drives, {"delay": "2"}, {"steps": [{"do": "x", "wait": "1s"}]}, {"steps": [{"tries": 1}]}]:
            with self.assertRaises(jsonschema.ValidationError):
                jsonschema.validate({"name": "p", "drive": [{"name": "d", **drive}]}, schema)
