"""Adds up a fleet's `kymo export -f jsonl` files. Run it with spark-submit; see docs/fleets.md."""

import argparse
from pathlib import Path

from pyspark.sql import SparkSession  # type: ignore[import]

# The fields that the queries use. docs/exports.md has them all.
SCHEMA = """host STRING, event STRING, comm STRING, samples BIGINT, period BIGINT, weight BIGINT,
            stack ARRAY<STRUCT<symbol: STRING, dso: STRING, build_id: STRING, kind: STRING>>"""

BY_HOST = "SELECT *, host AS part FROM exported"
BY_BUILD = """SELECT *, coalesce(get(filter(stack, frame -> frame.dso = :binary), 0).build_id,
                                 '[elsewhere]') AS part FROM exported"""
AS_ONE = "SELECT *, 'all' AS part FROM exported"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", help="a folder or a pattern of JSON lines files")
    parser.add_argument("output", help="a new folder, for hottest/ and folded/")
    parts = parser.add_mutually_exclusive_group()
    parts.add_argument("--by-host", action="store_true", help="keep the hosts apart")
    parts.add_argument("--by-build", metavar="BINARY", help="keep this binary's builds apart")
    return parser.parse_args()


def query(name: str) -> str:
    return Path(__file__).with_name(name).read_text()


def main() -> None:
    arguments = parse_arguments()
    spark = SparkSession.builder.appName("kymo fleet").getOrCreate()

    # Spark would otherwise turn a line that was cut short into a row of nulls.
    exported = spark.read.json(arguments.input, schema=SCHEMA, mode="FAILFAST")
    exported.createTempView("exported")
    if arguments.by_build:
        stacks = spark.sql(BY_BUILD, args={"binary": arguments.by_build})
    else:
        stacks = spark.sql(BY_HOST if arguments.by_host else AS_ONE)
    stacks.createTempView("stacks")

    hottest = spark.sql(query("hottest.sql")).cache()
    hottest.coalesce(1).write.csv(f"{arguments.output}/hottest", header=True, escape='"')
    spark.sql(query("folded.sql")).write.partitionBy("event").text(f"{arguments.output}/folded")
    hottest.show(truncate=60)
    spark.stop()


if __name__ == "__main__":
    main()
