//! The `cloud`, `database` and `disk` packs together with the program tables. Each rule's own examples run under lint.

use crate::sandbox::Sandbox;

/// The ids of the rules that object to a line.
fn objectors(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let reason = sandbox.bash(line).reason();
    reason
        .lines()
        .filter_map(|line| Some(line.strip_prefix('[')?.split_once(']')?.0.to_owned()))
        .collect()
}

#[test]
fn one_rule_answers_for_each_accident_so_that_its_id_turns_it_off() {
    let sandbox = Sandbox::new();
    for (rule, line) in [
        (
            "cloud/aws",
            "aws --no-paginate kinesis delete-stream --stream-name clicks",
        ),
        ("cloud/azure", "az vm delete -g live -n web"),
        ("cloud/other-provider", "hcloud server delete db"),
        ("cloud/hosting", "flyctl apps destroy shop"),
        ("cloud/destroy-stack", "yes | tofu destroy"),
        ("cloud/destroy-stack", "pnpm cdk destroy"),
        ("cloud/kubernetes", "kubectl delete pod/web pvc/data"),
        ("cloud/kubernetes", "kubectl delete deploy,pvc -l app=db"),
        (
            "cloud/container-volume",
            "docker volume ls -q | xargs podman volume rm",
        ),
        ("cloud/forge", "gh repo delete team/shop"),
        ("cloud/other-tool", "sudo acmectl volumes destroy data"),
        (
            "database/sql-drop",
            "kubectl exec -it db-0 -- psql -c 'DROP TABLE tmp_a' -c 'DROP TABLE orders'",
        ),
        ("database/sql-drop", "sqlite3 shop.db 'DROP TABLE ab_test'"),
        (
            "database/sql-truncate",
            "cat > /tmp/a.sql <<E\nTRUNCATE orders;\nE\npsql -f /tmp/a.sql",
        ),
        (
            "database/sql-every-row",
            "psql -c 'DELETE FROM orders -- WHERE id = 7'",
        ),
        ("database/sql-every-row", "sqlcmd -Q 'DELETE dbo.Orders'"),
        ("database/hosted", "turso db destroy shop"),
        ("database/key-value", "echo flushall | valkey-cli"),
        (
            "database/framework-reset",
            "docker compose run --rm web python src/manage.py flush",
        ),
        (
            "disk/write-device",
            "disk=/dev/vdb; xzcat a.xz | sudo dd of=$disk",
        ),
        ("disk/format", "ssh web sudo mkfs.xfs -f /dev/vdb"),
        (
            "secrets/print-stored",
            "kubectl get secret db -o json | jq .data",
        ),
    ] {
        assert_eq!(objectors(&sandbox, line), [rule], "{line}");
    }
}

#[test]
fn look_alikes_pass() {
    let sandbox = Sandbox::new();
    for line in [
        "terraform workspace select destroy",
        "kubectl delete pod \"$POD\"",
        "kubectl delete pod/$POD -n web",
        "kubectl auth can-i delete namespaces",
        "curl -X OPTIONS -H 'Access-Control-Request-Method: DELETE' https://api.github.com/repos/team/shop",
        "psql <<E\nUPDATE orders\nSET note = 'a;b', who = 2\nWHERE id = 7;\nE",
        "psql shop_test -c 'TRUNCATE orders'",
        "mysql -e '# drop table orders\nselect 1'",
        "duckdb -c 'create table t as select 1; drop table t'",
        "python manage.py test flush",
        "truncate -s 1G /tmp/a.img && mkfs.ext4 /tmp/a.img",
        "curl -H \"Authorization: Bearer $(gh auth token)\" https://api.github.com/user",
    ] {
        assert_eq!(sandbox.bash(line).reason(), "", "{line}");
    }
}

#[test]
fn the_message_names_the_target() {
    let reply = Sandbox::new().bash("git status && docker volume rm shop_data");
    assert_eq!(reply.decision(), "ask");
    assert!(
        reply.reason().contains("`docker volume rm shop_data`"),
        "{reply:?}"
    );
}

#[test]
fn a_users_own_client_gets_the_sql_rules() {
    let sandbox = Sandbox::new();
    let line = "warehouse --run 'drop table orders'";
    sandbox.bash(line).assert_silent();
    sandbox.user_rules(
        "tools",
        "[program.warehouse]\noptions = { \"--run\" = \"sql\" }\n",
    );
    assert_eq!(objectors(&sandbox, line), ["database/sql-drop"]);
}

#[test]
fn scratch_databases_are_a_setting() {
    let sandbox = Sandbox::new();
    sandbox.user_rules("mine", "[pack.database]\nscratch = [\"ci_*\"]\n");
    sandbox.bash("dropdb ci_7").assert_silent();
    assert_eq!(sandbox.bash("dropdb shop_test").decision(), "ask");
}

#[test]
fn laravels_testing_environment_is_safe_only_with_its_own_settings() {
    let sandbox = Sandbox::new();
    let line = "php artisan migrate:fresh --env=testing";
    assert_eq!(sandbox.bash(line).decision(), "ask");
    sandbox.write(".env.testing", "DB_DATABASE=testing\n");
    sandbox.bash(line).assert_silent();
}
