# The step before each local action, which a job may have written or changed. It has the runner, at
# $port, shim that action's manifest as it is now, and leaves both texts for shim.bash to swap.
# If the runner cannot, the action gives way to one that fails and says why.

PATH=/usr/bin:/bin
own=${0%/*}/manifest
rm -rf "$own"
read -rd '' escaped <"$1"
printf -v folder %b "$escaped"
path=$folder/action.yml
[[ -e $GITHUB_WORKSPACE/$path ]] || path=$folder/action.yaml
[[ -f $GITHUB_WORKSPACE/$path ]] || exit 0

ask_runner() {
    local status line
    printf 'POST /manifest HTTP/1.0\r\nAuthorization: Bearer %s\r\nContent-Length: %s\r\n\r\n' \
        "$token" "$(wc -c <"$own/written")" >&5
    cat "$own/written" >&5
    read -r _ status _ <&5
    while read -r line <&5 && [[ $line != $'\r' ]]; do :; done
    cat <&5 >"$own/shimmed" && [[ $status = 200 ]]
}

mkdir "$own" && printf %s "$path" >"$own/path" || exit
cat "$GITHUB_WORKSPACE/$path" >"$own/written" || exit
echo "The runner did not answer." >"$own/shimmed"
if ask_runner 5<>"/dev/tcp/127.0.0.1/$port"; then
    [[ $(<"$own/written") != "$(<"$own/shimmed")" ]] || rm -r "$own"
    exit
fi

printf '::error::The action ./%s cannot be run. %s\n' "$folder" "$(<"$own/shimmed")" >"$own/why"
cat >"$own/shimmed" <<END
runs:
  using: composite
  steps:
    - shell: bash
      run: cat ${own@Q}/why; exit 1
END
