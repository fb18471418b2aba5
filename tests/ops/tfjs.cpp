#include "ops/oracle.h"

#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <nlohmann/json.hpp>

namespace weft::test {
namespace {

using nlohmann::json;

/// tfjs.mjs, which ends when this process does. A message is a line of JSON that describes some
/// arrays, and then their numbers as doubles.
class TfjsProcess {
 public:
  TfjsProcess() {
    std::signal(SIGPIPE, SIG_IGN);
    std::array<int, 2> ends{};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], 3);
    std::string program = "node";
    std::string script = WEFT_ROOT "/tests/ops/tfjs.mjs";
    const std::array<char*, 3> arguments{program.data(), script.data(), nullptr};
    pid_t child = 0;
    const int error = posix_spawnp(&child, "node", &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error != 0) throw std::runtime_error("these tests need node on the PATH");
    in_ = fdopen(ends[0], "r");
    out_ = fdopen(dup(ends[0]), "w");
  }

  void send(const std::string& expression, const Refs& refs) {
    json arrays = json::array();
    for (const Ref& ref : refs) {
      json& array = arrays.emplace_back();
      array["shape"] = Index(ref.shape.begin(), ref.shape.end());
      array["dtype"] = nameOf(nearestInTfjs(ref.dtype));
      array["strings"] = json::array();
      for (const std::string& text : ref.strings)
        array["strings"].push_back(std::vector<uint8_t>(text.begin(), text.end()));
    }
    const std::string line = json{{"expression", expression}, {"arrays", arrays}}.dump() + '\n';
    std::fputs(line.c_str(), out_);
    for (const Ref& ref : refs) {
      if (ref.values.empty()) continue;
      std::fwrite(ref.values.data(), sizeof(double), ref.values.size(), out_);
    }
    std::fflush(out_);
  }

  Refs receive() {
    std::string line;
    for (int c = 0; (c = std::fgetc(in_)) != '\n'; line += static_cast<char>(c)) {
      if (c == EOF) throw std::runtime_error("tfjs.mjs has ended; it needs `npm ci`");
    }
    const json answer = json::parse(line);
    if (answer.contains("error")) throw std::runtime_error("tfjs: " + answer["error"].dump());
    Refs refs;
    for (const json& array : answer["arrays"]) {
      Ref ref{array["shape"].get<Index>(), dtypeNamed(array["dtype"].get<std::string>()), {}};
      for (const auto& bytes : array["strings"].get<std::vector<std::vector<uint8_t>>>())
        ref.strings.emplace_back(bytes.begin(), bytes.end());
      const auto count = static_cast<size_t>(ref.dtype == DType::string ? 0 : ref.shape.elements());
      ref.values.resize(count);
      if (count > 0 && std::fread(ref.values.data(), sizeof(double), count, in_) != count)
        throw std::runtime_error("tfjs.mjs's answer is cut short");
      refs.push_back(std::move(ref));
    }
    return refs;
  }

 private:
  std::FILE* in_;
  std::FILE* out_;
};

}  // namespace

Refs askTfjs(const std::string& expression, const Refs& x) {
  static TfjsProcess tfjs;
  tfjs.send(expression, x);
  return tfjs.receive();
}

}  // namespace weft::test
