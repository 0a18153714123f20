using Workerd = import "/workerd/workerd.capnp";

const loader :Workerd.Worker = (
  compatibilityDate = "2026-01-01",
  compatibilityFlags = ["experimental"],
  modules = [(name = "loader.js", esModule = embed "loader.js"), (name = "handler", text = embed "handler.js")],
  bindings = [(name = "LOADER", workerLoader = ())],
);

const config :Workerd.Config = (
  services = [(name = "loader", worker = .loader), (name = "internet", network = (allow = ["127.0.0.1/32"]))],
  sockets = [(name = "http", http = (), service = "loader")],
);
