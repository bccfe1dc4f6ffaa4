// The deployment files, each read by its own tool.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { validate } from "dockerfile-utils";
import * as apps from "kubernetes-models/apps/v1";
import * as networking from "kubernetes-models/networking.k8s.io/v1";
import * as core from "kubernetes-models/v1";
import { expect, test } from "vitest";
import { parseAllDocuments, stringify } from "yaml";
import { packagePath, VERSION } from "../../core/package.ts";
import { Settings } from "../../core/settings.ts";
import { startApi } from "../support/api.ts";
import { composeServices, SECRETS } from "../support/compose.ts";
import { folderWith } from "../support/files.ts";
import { debianProgram, toolPath } from "../support/tools.ts";

const read = (path) => readFileSync(packagePath(`deploy/${path}`), "utf8");
const tool = async (name, ...args) =>
  execFileSync(await (name === "promtool" ? debianProgram(name, "prometheus") : toolPath(name)), args, {
    encoding: "utf8",
    stdio: "pipe",
  });
const PINNED = /:v?\d+\.\d+/;

test("every image is pinned, is not root, and has a health check", () => {
  const dockerfile = read("Dockerfile");
  expect(validate(dockerfile)).toEqual([]);
  for (const stage of dockerfile.split(/^(?=FROM)/m).slice(2)) {
    expect(stage.match(/^USER .*/gm).at(-1)).toBe("USER 1000:1000");
    if (!stage.startsWith("FROM postbag"))
      expect(stage).toMatch(new RegExp(`^FROM \\S+${PINNED.source}[^]*^HEALTHCHECK`, "m"));
  }
});

test("the images have the versions that the tests run", () => {
  const pins = (read("environment.yml") + read("training-environment.yml")).replace("pytorch-cpu", "torch");
  const images = read("Dockerfile") + read("compose.yml");
  for (const name of ["torch", "transformers", "peft", "accelerate", "gguf", "psutil", "meilisearch", "valkey"]) {
    const [, version] = pins.match(new RegExp(`${name}[\\w-]*=([\\d.]+)`));
    expect(images).toMatch(new RegExp(`${name}(==|:v?)${version}\\b`));
  }
});

test("Compose exposes only the API, and wants every secret", async () => {
  const services = await composeServices();
  expect(Object.keys(services).filter((name) => services[name].ports)).toEqual(["api"]);
  const built = Object.values(services).flatMap(({ image, build }) => (build ? [image] : []));
  expect(built, "each tag is built by one service").toEqual([...new Set(built)]);
  for (const { image, user, healthcheck, mem_limit, restart } of Object.values(services)) {
    const build = built.includes(image);
    expect(image).toMatch(build ? `:${VERSION}` : PINNED);
    expect([restart, Boolean(mem_limit && (build || (user && healthcheck)))]).toEqual(["unless-stopped", true]);
  }
  for (const name of Object.keys(SECRETS)) await expect(composeServices({ [name]: "" })).rejects.toThrow(name);
});

test("settings.env overrides Compose's defaults, and .env changes the model of vLLM and Postbag alike", async () => {
  const own = {
    MODEL_URL: "http://other:1",
    TRAIN_PRESET: "cpu",
    TRAIN_PROCESSES: "2",
    DATABASE_URL: "postgres://o/o",
  };
  const folder = folderWith({
    "compose.yml": read("compose.yml"),
    "defaults.env": read("defaults.env"),
    "settings.env": Object.entries(own)
      .map((pair) => pair.join("="))
      .join("\n"),
  });
  const services = await composeServices({ POSTBAG_MODEL: "Qwen/Qwen3-8B" }, folder);
  for (const name of ["api", "worker", "trainer", "sampler"])
    expect(services[name].environment).toMatchObject({
      ...own,
      POSTBAG_MODEL: "Qwen/Qwen3-8B",
      MEILI_KEY: SECRETS.MEILI_KEY,
    });
  expect(services.model.command[0]).toBe("Qwen/Qwen3-8B");
});

test("Kustomize builds valid resources, which run what Compose does", async () => {
  const resources = parseAllDocuments(await tool("kustomize", "build", packagePath("deploy/kubernetes"))).map((each) =>
    each.toJS(),
  );
  const models = { ...core, ...apps, ...networking };
  for (const resource of resources) new models[resource.kind](resource).validate();
  expect(resources.filter(({ kind, spec }) => kind === "Service" && spec.type)).toEqual([]);

  const { data: shared } = resources.find(({ kind }) => kind === "ConfigMap");
  const services = await composeServices();
  const pods = Object.fromEntries(
    resources.flatMap(({ metadata, spec }) => (spec?.template ? [[metadata.name, spec.template.spec]] : [])),
  );
  expect(Object.keys(pods).sort()).toEqual(Object.keys(services).sort());
  for (const [name, { securityContext, containers }] of Object.entries(pods)) {
    const [{ image, args, command, env, envFrom, livenessProbe, readinessProbe }] = containers;
    expect([name, securityContext.runAsNonRoot, containers.length, Boolean(livenessProbe ?? readinessProbe)]).toEqual([
      name,
      true,
      1,
      true,
    ]);
    expect([image, args ?? command]).toEqual([
      services[name].image,
      services[name].command?.map((part) => part.replaceAll("$$", "$")),
    ]);
    const names = [...env.map((each) => each.name), ...(envFrom ? Object.keys(shared) : [])];
    expect(names).toEqual(expect.arrayContaining(Object.keys(services[name].environment)));
    // GKE mounts the GPU driver there, and tells no program.
    if (containers[0].resources?.limits?.["nvidia.com/gpu"])
      expect(env.find((each) => each.name === "LD_LIBRARY_PATH")?.value, name).toContain("/usr/local/nvidia/lib64");
    // A variable can refer only to those before it.
    for (const [at, { value = "" }] of env.entries())
      for (const [, used] of value.matchAll(/\$\((\w+)\)/g)) expect(names.slice(0, at)).toContain(used);
    if (args?.[0] === "serve")
      expect(Object.keys(Settings.shape)).toEqual(expect.arrayContaining(Object.keys(services[name].environment)));
  }
});

test("the alert rules fire, and they and the dashboard ask for metrics that the API has", {
  timeout: 600_000,
}, async () => {
  const queries = JSON.parse(read("monitoring/dashboard.json")).panels.flatMap(({ targets }) =>
    targets.map(({ expr }) => expr),
  );
  const series = (series, values) => ({ series, values });
  const firing = (alertname, exp_labels, summary) => ({
    eval_time: "20m",
    alertname,
    exp_alerts: [{ exp_labels, exp_annotations: { summary } }],
  });
  const tests = [
    {
      interval: "1m",
      input_series: [
        series('postbag_up{part="worker"}', "1x10 0x10"),
        series('postbag_up{part="trainer"}', "1x20"),
        series('postbag_checkup_worse{model="live"}', "1x20"),
      ],
      alert_rule_test: [
        firing("PostbagPartDown", { part: "worker" }, "The worker is down."),
        firing("PostbagModelWorse", {}, "The latest checkup found the live model less accurate or slower."),
      ],
    },
  ];
  const folder = folderWith({
    "prometheus.yml": read("monitoring/prometheus.yml"),
    "alerts.yml": read("monitoring/alerts.yml"),
    "metrics-token": "any",
    "dashboard.yml": stringify({
      groups: [{ name: "panels", rules: queries.map((expr, at) => ({ record: `panel${at}`, expr })) }],
    }),
    "test.yml": stringify({ rule_files: ["alerts.yml"], tests }),
  });
  await tool("promtool", "check", "config", join(folder, "prometheus.yml"));
  await tool("promtool", "check", "rules", join(folder, "dashboard.yml"));
  await tool("promtool", "test", "rules", join(folder, "test.yml"));

  const api = await startApi();
  const { body: metrics } = await api.call("admin", "GET", "/metrics").finally(api.stop);
  for (const [name] of `${queries} ${read("monitoring/alerts.yml")}`.matchAll(/(postbag|process)_\w+/g))
    expect(metrics).toContain(`# TYPE ${name.replace(/_(bucket|count)$/, "")} `);
});
