# The front door of a checkout. It keeps its own Python environment in .venv.

PYTHON ?= python3
TESTBED = .venv/bin/testbed
SETUP = .venv/installed

include src/ycsb_testbed/aliases.mk

root = $(if $(filter 0,$(shell id -u)),,sudo)
install_missing = dpkg-query -W -f '$${db:Status-Status}\n' $1 2>&1 | { ! grep -qvx installed; } || \
	{ $(root) apt-get update -q && $(root) env DEBIAN_FRONTEND=noninteractive apt-get install -qy $1; }

# Only root can build the lab, so nobody else is given an SSH server.
TEST_PACKAGES = g++ default-jdk-headless maven liblmdb-dev lmdb-utils libleveldb-dev librocksdb-dev redis-server \
	libsqlite3-dev libwiredtiger-dev postgresql memcached linux-perf libdevel-nytprof-perl \
	chromium chromium-driver libreoffice-calc $(if $(root),,openssh-server iproute2 xfsprogs pkg-config libfuse3-dev)

.PHONY: test test-all test-fast test-guest lint bench

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=...")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { $(call install_missing,python3-venv); }
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install -q -e .
	@touch $@

.venv/installed-dev: .venv/installed
	.venv/bin/python -m pip install -q -e '.[dev]'
	@touch $@

.venv/installed-test: .venv/installed-dev
	@$(call install_missing,$(TEST_PACKAGES))
	@# The lanes of the tests run Maven, which does not lock its repository while it downloads.
	mvn -B -q -f bindings/pom.xml package -P mvstore,postgresql,async-profiler "-Dtestbed.out=$$PWD/.venv/bindings"
	@# Or each lane might download the engines' releases.
	PYTHONPATH=tests .venv/bin/python -c 'import native; list(map(native.release_prefix, native.RELEASED))'
	@touch $@

test: .venv/installed-test
	.venv/bin/python -m pytest -n 3 --dist loadgroup -m 'not thorough' $(ARGS)

test-all: .venv/installed-test
	.venv/bin/python -m pytest -n 3 --dist loadgroup $(ARGS)

test-fast: .venv/installed-dev
	.venv/bin/python -m pytest -n 2 -q -m 'not slow and not thorough' $(ARGS)

test-guest: .venv/installed-dev
	@test -z '$(root)' || { echo 'Only root can build the guest.'; exit 1; }
	@$(call install_missing,mmdebstrap debian-archive-keyring qemu-system-x86 e2fsprogs default-jdk-headless maven)
	.venv/bin/python tests/guest/image.py
	.venv/bin/python -m pytest tests/guest -v --durations=0 --durations-min=1 $(ARGS)

lint: .venv/installed-dev
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache
	PATH="$$PWD/.venv/bin:$$PATH" ansible-lint --offline -q playbooks ansible/roles </dev/null 2>&1

bench: .venv/installed-test
	.venv/bin/python benchmarks/testbed_cost.py
	.venv/bin/python benchmarks/contents_cost.py
	.venv/bin/python benchmarks/kvnode_cost.py
	@$(call install_missing,rocksdb-tools)
	.venv/bin/python benchmarks/embedded_cost.py
	.venv/bin/python benchmarks/report_cost.py
	.venv/bin/python benchmarks/small_difference.py
