# What .ci/run and .ci/release share. They source it from the top of the repository.
export CI=1
tools=${GOTOLL_CI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/gotoll-ci}
mkdir -p "$tools"

step() { printf '\n== %s (at %d s)\n' "$*" $SECONDS; }

# need PROGRAM[=PACKAGE]… installs Debian's package for each program that is not on PATH.
need() {
	local wanted missing=() sudo=
	for wanted; do
		command -v "${wanted%=*}" >/dev/null || missing+=("${wanted#*=}")
	done
	[ ${#missing[@]} -gt 0 ] || return 0
	[ "$(id -u)" = 0 ] || sudo=sudo
	$sudo apt-get update -q
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends "${missing[@]}"
}

# goroot VERSION installs that Go once, and prints its GOROOT.
goroot() {
	[ -x "$tools/go$1/go/bin/go" ] || micromamba create -y -q -p "$tools/go$1" -c conda-forge "go-nocgo=$1" >&2
	echo "$tools/go$1/go"
}

# probes GOROOT [FLAG…] checks the probes' known answers under another toolchain.
probes() {
	go test -exec "env 'PATH=$1/bin:$PATH' 'GOROOT=$1' GOTOOLCHAIN=local" ./e2e -run 'Known|Oracle' "${@:2}"
}
