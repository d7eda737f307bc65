"""Verifies each contract in the current folder as of the given time, and writes every check's outcome to result.json."""

import json
import sys
from pathlib import Path

from soda_core.contracts import verify_contract_locally  # type: ignore


def verify(contract: Path, now: str) -> list[dict[str, str]]:
    session = verify_contract_locally(
        data_source_file_path="source.yml",
        contract_file_path=str(contract),
        data_timestamp=now,
    )
    if session.has_errors:
        sys.exit(f"{contract}: {session.get_errors_str()}")
    return [
        {"table": contract.stem, "type": r.check.type, "outcome": r.outcome.name}
        for r in session.contract_verification_results[0].check_results
    ]


contracts = sorted(Path("contracts").iterdir())
checks = [check for contract in contracts for check in verify(contract, sys.argv[1])]
Path("result.json").write_text(json.dumps(checks))
