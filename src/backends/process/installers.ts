/** Instructions begin by installing their packages. In a line of real bash, that succeeds if those are there. */

import { NODE_MODULES_PATH } from "../../contract/packages.ts";

/** Without these, an installer would go on trying to reach its registry for minutes. */
export const OFFLINE = { PIP_NO_INDEX: "1", UV_OFFLINE: "1", npm_config_offline: "true" };

/** pip can tell what is installed, but only when the run's own Python starts it. */
const PIP = `pip() { python3 -m pip "$@"; }
pip3() { python3 -m pip "$@"; }`;

/** npm would want to write where the packages are, and outside a project it takes the folder above them for one. */
const NPM = `npm() {
  local word found= project=$PWD
  [[ \${1-} == @(i|install|add) ]] && for word in "\${@:2}"; do
    [[ $word == -@(g|-global) ]] && continue
    [[ $word == [a-z@]* && -f ${NODE_MODULES_PATH}/$word/package.json ]] || { found=; break; }
    found+=" $word"
  done
  if [[ $found ]]; then echo "Already installed:$found"; return; fi
  until [[ -z $project || -e $project/package.json || -d $project/node_modules ]]; do project=\${project%/*}; done
  [[ $project || " $* " == *" -"@(g|-global)" "* ]] || set -- --prefix "$PWD" "$@"
  command npm "$@"
}`;

/** uv sees only what it has installed itself. Offline that is nothing, so its usual forms go to pip and Python. */
const UV = `uv() {
  local given=("$@") needs=() word
  if [[ -v UV_OFFLINE && \${1-} == pip && \${2-} == install ]]; then
    for word in "\${@:3}"; do [[ $word == --system ]] || needs+=("$word"); done
    pip install "\${needs[@]}"; return
  fi
  [[ -v UV_OFFLINE && \${1-} == run ]] || { command uv "$@"; return; }
  shift
  while [[ \${1--} == -* ]]; do
    case \${1-} in
      --with) needs+=("\${2-}"); shift ;;
      --with=*) needs+=("\${1#*=}") ;;
      -q | --quiet | --no-project) ;;
      *) command uv "\${given[@]}"; return ;;
    esac
    (( $# )) && shift
  done
  (( \${#needs[@]} == 0 )) || pip install -q "\${needs[@]}" || return
  if [[ $1 == *.py ]]; then python3 "$@"; else "$@"; fi
}`;

/** Functions of bash that stand in front of the installers. */
export const INSTALLERS: string = [PIP, NPM, UV].join("\n");
