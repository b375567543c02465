#!/bin/sh
# Turns a machine that has TASSA installed into a lab, by starting its agent in the foreground.
#
# The platform sends this script as a machine's user data, with the lab's own values set ahead of it:
#   LAB_PEM            the agent's certificate and key
#   LAB_TOKEN_SHA256   the digest of the token by which the platform is admitted
#   LAB_PORT           where the agent listens
#   LAB_LIFETIME       seconds after which the agent ends, whatever has become of the platform
# The image may differ from the defaults in:
#   TASSA_HOME         the virtual environment that holds TASSA, and ode.war if ODE is to run
#   TASSA_LAB_FOLDER, TASSA_LAB_INTERFACE, TASSA_LAB_USER
set -eu

home=${TASSA_HOME:-/opt/tassa}
folder=${TASSA_LAB_FOLDER:-/run/tassa-lab}
user=${TASSA_LAB_USER:-nobody}

umask 077
mkdir -p "$folder"
printf '%s\n' "$LAB_PEM" >"$folder/agent.pem"
printf '{"interface": "%s", "port": %d, "token_sha256": "%s", "lifetime": %d}\n' \
    "${TASSA_LAB_INTERFACE:-0.0.0.0}" "$LAB_PORT" "$LAB_TOKEN_SHA256" "$LAB_LIFETIME" >"$folder/agent.json"

export TASSA_ODE_WAR="${TASSA_ODE_WAR:-$home/ode.war}"
set -- "$home/bin/python" -I -m tassa.shards.agent "$folder"
if [ "$(id -u)" = 0 ] && [ "$user" != root ]; then
    chown -R "$user" "$folder"
    export HOME="$folder"
    set -- setpriv --reuid "$user" --regid "$(id -g "$user")" --clear-groups --no-new-privs "$@"
fi
cd "$folder"
exec "$@"
