// A schedule's clone is what a fresh clone of its branch would be, and holds no credential.
#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {
namespace {

// Serves $T/served on loopback to whoever has the password of the repository's folder.
constexpr const char* server = R"(
import base64, functools, http.server, os
logins = {"one": b"ann:hush@one", "two": b"bob:hush-two", "three": b"hush3token456789:"}
class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        wanted = "Basic " + base64.b64encode(logins[self.path.split("/")[1]]).decode()
        if self.headers["Authorization"] == wanted:
            return super().do_GET()
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="test"')
        self.end_headers()
served = functools.partial(Handler, directory=os.environ["T"] + "/served")
server = http.server.HTTPServer(("127.0.0.1", 0), served)
print(server.server_port, file=open(os.environ["T"] + "/port", "w"), flush=True)
server.serve_forever()
)";

class Repository : public Sandbox {
public:
    explicit Repository(const std::string& command, const std::string& init_flags = "") {
        write("bench.yaml",
              "on: {schedule: [{cron: '0 2 * * *'}]}\nnotify: cat >>$T/told\n"
              "steps: {run: {a: {command: '(" +
                  command + ") >$T/seen', measurements: 1}}}");
        write("../.gitconfig",
              "[user]\nname=t\nemail=t@localhost\n[protocol \"file\"]\nallow=always\n"
              "[init]\ndefaultBranch=main\n");
        must("git init -q " + init_flags + "; git add .; git commit -qm first");
    }

    void make_library(const std::string& name, const std::string& content) const {
        must("git init -q $T/" + name + "; cd $T/" + name + "; echo " + content +
             " >content; git add .; git commit -qm first");
    }

    void add() const { must("daisyflow schedule add --local --branch main bench.yaml"); }

    [[nodiscard]] std::string night() const {
        must("daisyflow schedule run bench");
        return trace("seen");
    }
};

}  // namespace

TEST_CASE("a followed branch's submodules may move, go, and be written to") {
    const Repository box("cd $DAISYFLOW_SOURCE; cat lib/content lib/inner/content || :; ls lib");
    box.make_library("inner", "inner");
    box.make_library("library", "old");
    box.make_library("fork", "fork");
    box.must(R"(git -C $T/library submodule -q add ../inner; git -C $T/library commit -qm inner
git submodule -q add ../library lib; git commit -qm lib)");
    box.add();
    CHECK(box.night() == "old inner content inner");
    box.must(
        "cd $DAISYFLOW_HOME/schedules/*/clone/lib; touch stale ../.git/modules/lib/kept; echo "
        "edited >inner/content");
    CHECK(box.night() == "old inner content inner");
    CHECK(box.run("ls $DAISYFLOW_HOME/schedules/*/clone/.git/modules/lib/kept").status == 0);
    box.must(R"(git submodule -q set-url lib ../fork; git -C lib fetch -q $T/fork
git -C lib checkout -q FETCH_HEAD; git commit -qam fork)");
    CHECK(box.night() == "fork content");
    box.must(
        "git rm -qf lib; mkdir -p lib; echo plain >lib/own; git add lib/own; git commit -qm own");
    CHECK(box.night() == "own");
}

TEST_CASE("a followed branch has its remote's tags and kind of hash, and outlives a killed git") {
    const Repository box("cd $DAISYFLOW_SOURCE; git describe --tags; git tag",
                         "--object-format=sha256");
    box.must("git tag v1");
    box.add();
    CHECK(box.night() == "v1 v1");
    box.must("git commit -q --amend -m other; git tag -d v1; git tag -am two v2");
    CHECK(box.night() == "v2 v2");
    box.must("cd $DAISYFLOW_HOME/schedules/*/clone; touch .git/index.lock");
    CHECK(box.night() == "v2 v2");
    // The files of the last start are kept for `notify`.
    CHECK(box.run("git branch -m other; daisyflow schedule run bench").status == 1);
    CHECK(box.must("ls $DAISYFLOW_HOME/schedules/*/clone") == "bench.yaml");
}

TEST_CASE("the credentials of a remote and its submodules are used, and shown nowhere") {
    Repository box("cd $DAISYFLOW_SOURCE; cat {near,far,token}/content");
    if (skip_unless(box.run("type python3").status == 0, "python")) return;
    box.write("../server.py", server);
    const Background serving = box.start("python3 $T/server.py");
    box.await("test -s $T/port");
    for (const char* name : {"near", "far", "token"}) box.make_library(name, name);
    box.must(R"(host=127.0.0.1:$(cat $T/port)
serve() { git clone -q --bare $1 $T/served/$2; git -C $T/served/$2 update-server-info; }
for name in near far token; do git submodule -q add $T/$name; done
git config -f .gitmodules submodule.near.url ../near
git config -f .gitmodules submodule.far.url http://bob:hush-two@$host/two/far
git config -f .gitmodules submodule.token.url http://hush3token456789@$host/three/token
git commit -qam submodules
serve . one/project; serve $T/near one/near; serve $T/far two/far; serve $T/token three/token
git remote add origin http://ann:hush%40one@$host/one/project)");
    // Git writes there the command line of each of its processes.
    box.environment["GIT_TRACE"] = box.root() / "commands";
    box.add();
    // As an earlier release left its clone.
    box.must(R"(url=$(git config remote.origin.url); cd $DAISYFLOW_HOME/schedules/*
git init -q clone; git -C clone config remote.origin.url $url; rm $T/commands)");
    CHECK(box.night() == "near far token");
    CHECK(box.night() == "near far token");
    CHECK_HAS(box.trace("commands"), "remote-http");
    CHECK(box.must("cd $DAISYFLOW_HOME/schedules/*; grep -rl hush $DAISYFLOW_HOME/{runs,schedules} "
                   "| xargs realpath --relative-to . | sort | xargs stat -c '%a %n' | xargs") ==
          "600 clone/.gitmodules 600 schedule.json");

    box.must("rm -r $T/served/two $DAISYFLOW_HOME/schedules/*/clone");
    const Ran failed = box.run("daisyflow schedule run bench; daisyflow schedule list --json");
    CHECK_HAS(box.trace("told"), "cannot follow the branch 'main'");
    for (const auto& text : {failed.out, failed.err, box.trace("told"), box.trace("commands")})
        CHECK(text.find("hush") == std::string::npos);
}

}  // namespace daisyflow::test
