#!/usr/bin/env bash
# Starts a server of its own, and takes three versions of a model through a policy. Needs curl and jq.
set -euo pipefail
assay=$(realpath "${ASSAY_BINARY:-$(dirname "$0")/../../build/assay}")
cd "$(dirname "$0")"

scratch=$(mktemp -d)
risk=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
ci=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
cat >"$scratch/tokens" <<END
$risk name=risk role=approver models=fraud-*
$ci name=fraud-ci role=submitter models=fraud-*
END
touch "$scratch/log"
"$assay" serve --listen 127.0.0.1:0 --state "$scratch/state" --token-file "$scratch/tokens" \
    2>"$scratch/log" &
pid=$!
trap 'kill $pid; wait; rm -r "$scratch"' EXIT
until server=$(grep -o 'http://[0-9.:]*' "$scratch/log"); do kill -0 $pid && sleep 0.05; done

call() { # TOKEN METHOD PATH [CURL OPTIONS]
    curl -sS -H "Authorization: Bearer $1" -X "$2" "$server$3" "${@:4}"
}

submit() { # VERSION; prints the run's checks, and saves the run
    jq -n --arg v "$1" '{policy: "fraud", model: "fraud-eu", model_version: $v,
                         dataset: {predictions: "file:scores-\($v).csv"}}' |
        ASSAY_TOKEN=$ci "$assay" run - --server "$server" --promote champion \
            --output "$scratch/run.json" || echo "exit code $?"
}

promote() { # the last run, with the submitter's token
    call "$ci" PUT /v1/models/fraud-eu/aliases/champion -d "$(jq '{run: .id}' "$scratch/run.json")" |
        jq -r '.detail // "promoted"'
}

echo "1. The risk team uploads its holdout and writes the policy."
call "$risk" POST '/v1/datasets?name=fraud-holdout' --data-binary @holdout.csv | jq -r .ref
call "$risk" PUT /v1/policies/fraud -d @policy.json | jq -c '{name, version}'

echo -e "\n2. The first model has no champion to compare to, so it needs a waiver."
submit v1
promote
call "$risk" POST "/v1/runs/$(jq -r .id "$scratch/run.json")/waivers" \
    -d '{"check": 1, "reason": "First release"}' | jq -c '{check, actor, reason}'
promote

echo -e "\n3. A worse model is refused."
submit v2
promote

echo -e "\n4. A better one is promoted."
submit v3

echo -e "\n5. The audit trail has every decision."
call "$risk" GET /v1/events | jq -r '.items | reverse[] | "\(.actor) \(.action)"'
champion=$(call "$ci" GET /v1/models/fraud-eu/aliases/champion | jq -r .run)
call "$ci" GET "/v1/runs/$champion" | jq -r '"The champion is \(.model_version)."'
