# shellcheck shell=bash disable=SC2034
# What scripts/package and scripts/publish share: their arguments, their folders and the CLI.

die() { echo "scripts/${0##*/}: $*" >&2; exit 2; }

(($# == 2)) || die "give a REPOSITORY and a VERSION, such as: ghcr.io/acme v0.2.0"
repository=${1%/}
version=$2
# Crossplane v2 refuses a package whose host has no dot.
[[ $repository =~ ^[a-z0-9-]+(\.[a-z0-9-]+)+(:[0-9]+)?(/[a-z0-9]+([._-]+[a-z0-9]+)*)*$ ]] ||
  die "REPOSITORY '$1' must be in lower case and start with a host that has a dot, such as ghcr.io/acme or 127.0.0.1:5000/acme"
[[ $version =~ ^v?[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]] ||
  die "VERSION '$2' must be a semantic version, such as v0.2.0 or v0.2.0-rc.1"

root=$(realpath "$(dirname "$0")/..")
dist=$(realpath -m "${DIST:-$root/dist}")
packages=$dist/packages
PATH=$PATH:$("$root/scripts/tools" crossplane)
