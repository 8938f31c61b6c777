# Every target sets up what it needs. docs/development.md describes them.

# Blender as a module exists for Python 3.11 and 3.13 only.
PYTHON ?= $(shell for name in python3 python3.11 python3.13; do \
	$$name -c 'import sys; sys.exit(sys.version_info[1] not in (11, 13))' 2>/dev/null && echo $$name && break; done)
PYTHON_3_11 ?= python3.11
PYTHON_3_13 ?= python3.13
BLENDER ?= blender
VENV ?= .venv
RUN = $(VENV)/bin/python

.PHONY: demo test lint dist wheels test-oldest test-newest test-numpy2 test-lowest test-windows window clean

demo: $(VENV)/ready
	$(RUN) -m tools.demo

test: $(VENV)/ready
	$(RUN) -m pytest $(PYTEST_ARGS)

lint: $(VENV)/ready
	$(RUN) -m ruff check
	$(RUN) -m ruff format --check
	$(RUN) -m mypy
	$(VENV)/bin/lint-imports

dist: $(VENV)/ready
	$(RUN) -m tools.build_extension

wheels: $(VENV)/ready
	$(RUN) -m pip download --quiet --only-binary :all: --requirement requirements/backend.txt --dest build/wheels

test-oldest test-newest: export UNVOXEL_TEST_WHEELS =
test-oldest: BACKEND = $(VENV)
test-newest: BACKEND = .venv-numpy2
test-newest: .venv-numpy2/ready
test-oldest test-newest: test-%: $(VENV)/ready .venv-%/ready
	UNVOXEL_TEST_PYTHON="$(abspath $(BACKEND))/bin/python" .venv-$*/bin/python -m pytest tests/addon $(PYTEST_ARGS)

# Another version of Numba would overwrite the kernels that are cached beside the source.
test-lowest: export NUMBA_CACHE_DIR = $(abspath .venv-lowest/kernels)
# The newer packages beneath name plugins that the older ones lack.
test-lowest: export PYTEST_DISABLE_PLUGIN_AUTOLOAD = 1
test-numpy2 test-lowest: test-%: .venv-%/ready
	.venv-$*/bin/python -m pytest --ignore tests/addon $(BACKEND_ARGS) $(PYTEST_ARGS)

test-windows: $(VENV)/ready
	$(RUN) -m tools.wine backend $(PYTEST_ARGS)
	$(RUN) -m tools.wine addon

window: $(VENV)/ready
	$(RUN) -m tools.window --blender "$(BLENDER)"

clean:
	rm -rf .venv .venv-* build dist

$(VENV)/ready: requirements/backend.txt requirements/dev.txt pyproject.toml
	$(or $(PYTHON),$(error Install Python 3.11 or 3.13, or name it with PYTHON=/path/to/python)) -m venv $(VENV)
	$(RUN) -m pip install --quiet --requirement requirements/dev.txt --editable .
	touch $@

.venv-oldest/ready: BASE = $(PYTHON_3_11)
.venv-newest/ready: BASE = $(PYTHON_3_13)
.venv-oldest/ready .venv-newest/ready: .venv-%/ready: requirements/blender-%.txt
	$(BASE) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --no-compile --requirement $<
	touch $@

# These two hold only the packages that differ, and find the rest in $(VENV).
.venv-numpy2/ready: DIFFERENT = grep '^numpy==2' requirements/backend.txt | sed 's/ and sys_platform.*//'
.venv-lowest/ready: DIFFERENT = sed -n '/^\[project\]/,$$p' pyproject.toml | grep -oE '[a-z-]+>=[^"]+' | sed 's/>=/==/'
.venv-numpy2/ready .venv-lowest/ready: $(VENV)/ready
	$(RUN) -m venv --clear --without-pip $(@D)
	echo "import site; site.addsitedir('$$(echo $(abspath $(VENV))/lib/*/site-packages)')" \
		> "$$(echo $(@D)/lib/*/site-packages)/rest.pth"
	$(DIFFERENT) > $(@D)/different.txt
	$(@D)/bin/python -m pip install --quiet --no-warn-conflicts --requirement $(@D)/different.txt
	touch $@
