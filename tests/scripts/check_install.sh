#!/usr/bin/env bash
# Installs Intercoder outside the checkout, without the `local` extra: from a wheel, then from a
# git URL. Run it after `make test`.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPATH
cd "$scratch"

python3 -m venv env
pip=(env/bin/pip --quiet)
"${pip[@]}" wheel --no-deps --wheel-dir dist "$root"
for source in dist/*.whl "git+file://$root"; do
    "${pip[@]}" install --constraint "$root/constraints.txt" "$source"
    env/bin/python "$root/tests/scripts/use_installed.py" "$(mktemp -d -p "$scratch")"
    "${pip[@]}" uninstall --yes intercoder
done
echo "Both installations work."
