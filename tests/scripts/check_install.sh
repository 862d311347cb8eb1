#!/usr/bin/env bash
# Installs Intercoder outside the checkout, without the `local` extra: from a wheel, from a git
# URL, and from an archive. Run it after `make test`.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPATH
cd "$scratch"

python3 -m venv env
pip=(env/bin/pip --quiet)
"${pip[@]}" wheel --no-deps --wheel-dir dist "$root"
archive=$scratch/study.zip
for source in dist/*.whl "git+file://$root"; do
    "${pip[@]}" install --constraint "$root/constraints.txt" "$source"
    env/bin/python "$root/tests/scripts/use_installed.py" "$(mktemp -d -p "$scratch")" ${archive:+"$archive"}
    archive=
    "${pip[@]}" uninstall --yes intercoder
done

# As a reviewer would: another path, the archive's own Intercoder, and no server.
python3 -m zipfile --extract study.zip elsewhere
"${pip[@]}" install --constraint elsewhere/requirements.txt elsewhere/software/*.whl
(cd elsewhere && ../env/bin/intercoder run --offline --verify --log WARNING)
echo "All three installations work."
