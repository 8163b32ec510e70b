# Runs before a check, in its shell. Its argument is the folder for the results.

HELVE_HOOKS=${BASH_SOURCE[0]%/*}
export HELVE_RESULTS=$1
export PATH=$HELVE_HOOKS/bin:$PATH
export PYTHONPATH=$HELVE_HOOKS/python${PYTHONPATH:+:$PYTHONPATH}
export NODE_OPTIONS="--require \"$HELVE_HOOKS/node.cjs\" ${NODE_OPTIONS:-}"
# pytest fills these two in itself. sitecustomize.py gives each process a report of its own.
export HELVE_PYTEST_REPORT=junit-0
export PYTEST_ADDOPTS="--junitxml=\${HELVE_RESULTS}/\${HELVE_PYTEST_REPORT} ${PYTEST_ADDOPTS:-}"
