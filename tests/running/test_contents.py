from known_server import described
from saved_results import findings


def test_corrupt_values_and_dropped_writes_are_invalid(bed):
    fake = described(bed.folder)
    variants = ("--systems", f"bad={fake},good={fake}", "--set", "bad.fault=corrupts")
    bed.run("load", "300", *variants, "-p", "fieldlength=100", status=1)
    assert bed.run("clean", "--dry-run").stdout.count("loaded in") == 1
    bed.run("run", "1k", "--systems", "good", "--set", "fault=drops", "-p", "deleteproportion=0.05", status=1)
    bad, good, dropped = bed.phases()
    assert bad["verdict"] == "invalid" and "0 were missing, 30 wrong" in bad["reasons"][0]
    assert good["verdict"] != "invalid" and good["contents"] == "checked"
    deletes, found = dropped["latency"]["DELETE"]["count"], findings(dropped)
    assert dropped["verdict"] == "invalid" and found["deletes-dropped"]["undeleted"] == deletes
    assert found["writes-damaged"]["stale"] == found["writes-damaged"]["checked"] - deletes
