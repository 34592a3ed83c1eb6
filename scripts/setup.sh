# What scripts/start, scripts/test and .ci/run share. Each step is quick when there is nothing to do.
# The caller sets $root to the checkout.

python="$root/.venv/bin/python"

say() { echo "$*" >&2; }
fail() { say "$*"; exit 2; }
have() { command -v "$1" >/dev/null 2>&1; }
have_redis() { have redis-server || have valkey-server; }
have_postgres() { have initdb || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1; }

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"
    elif have sudo; then sudo "$@"
    else fail "This needs root, and there is no sudo. As root, run: $*"
    fi
}

# Debian starts a server as soon as it is installed, and at each boot. We run private ones, so it should not.
apt_install() {
    as_root sh -ec '
        policy=/usr/sbin/policy-rc.d
        if [ ! -e $policy ]; then
            trap "rm -f $policy" EXIT
            trap "exit 130" HUP INT TERM
            printf "#!/bin/sh\nexit 101\n" > $policy
            chmod +x $policy
        fi
        new=$(for package; do dpkg -s "$package" >/dev/null 2>&1 || echo "$package"; done)
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"
        for package in $new; do systemctl disable "$package" >/dev/null 2>&1 || true; done
    ' apt_install "$@" >&2
}

# install_program WHAT APT DNF PACMAN APK BREW: the package's name for each manager.
install_program() {
    say "$1 is not installed. Installing it with the system's package manager."
    if have apt-get; then apt_install $2
    elif have dnf; then as_root dnf install -y $3 >&2
    elif have pacman; then as_root pacman -S --noconfirm --needed $4 >&2
    elif have apk; then as_root apk add $5 >&2
    elif have brew; then brew install $6 >&2
    else fail "There is no package manager that this script knows. Install $1, then run it again."
    fi
}

need_redis() { have_redis || install_program Redis redis-server redis valkey redis redis; }
need_postgres() { have_postgres || install_program PostgreSQL postgresql postgresql-server postgresql postgresql postgresql; }

find_python() {
    for candidate in ${PYTHON:-python3 python3.13 python3.12 python3.11}; do
        if "$candidate" -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$candidate"
            return
        fi
    done
    return 1
}

# need_packages FILE: makes .venv and installs FILE, unless that very file is installed already.
need_packages() {
    if ! "$python" -c '' 2>/dev/null || [ ! -e "$root/.venv/bin/pip" ]; then
        find_python >/dev/null || install_program "Python 3.11 with venv" "python3 python3-venv" python3 python python3 python
        base=$(find_python) || fail "BridgeBeats needs Python 3.11 or later. Set PYTHON to one."
        say "Making .venv"
        "$python" -c '' 2>/dev/null || rm -rf "$root/.venv"  # its interpreter has gone
        "$base" -m venv "$root/.venv"
    fi
    installed="$root/.venv/installed-$1"
    if ! cmp -s "$root/$1" "$installed"; then
        say "Installing $1"
        "$python" -m pip install --quiet --disable-pip-version-check --no-deps -r "$root/$1" >&2
        cp "$root/$1" "$installed"
    fi
}

# The JavaScript client of the Odesli API, against which our stand-in is tested.
need_node_packages() {
    clients="$root/tests/web/clients"
    if have npm && ! cmp -s "$clients/package.json" "$clients/node_modules/.installed"; then
        say "Installing tests/web/clients"
        npm install --prefix "$clients" --silent --no-package-lock --no-audit --no-fund --ignore-scripts >&2
        cp "$clients/package.json" "$clients/node_modules/.installed"
    fi
}

need_test_tools() {
    need_packages requirements-dev.txt
    if have apt-get; then
        missing=
        have_redis || missing="$missing redis-server"
        have_postgres || missing="$missing postgresql"
        have pgbouncer || [ -x /usr/sbin/pgbouncer ] || missing="$missing pgbouncer"
        have chromium || have chromium-browser || have google-chrome || missing="$missing chromium"
        have icecast2 || missing="$missing icecast2"
        have ffmpeg || missing="$missing ffmpeg"
        have node || missing="$missing nodejs"
        have npm || missing="$missing npm"
        have git || missing="$missing git"
        if [ -n "$missing" ]; then
            say "Installing what the tests need:$missing"
            apt_install $missing
        fi
    else
        need_redis
        [ -z "${BRIDGEBEATS_TEST_POSTGRES:-}" ] || need_postgres
    fi
    need_node_packages
}
