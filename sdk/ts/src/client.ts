import type { MessageInitShape } from "@bufbuild/protobuf";
import { type CallOptions, type Client, createClient, type Transport } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { AuditService } from "../../../gen/ts/paddock/v1/audit_service_pb.js";
import { CodeService } from "../../../gen/ts/paddock/v1/code_service_pb.js";
import { DiagnosisService } from "../../../gen/ts/paddock/v1/diagnosis_service_pb.js";
import type { Job } from "../../../gen/ts/paddock/v1/job_pb.js";
import { JobService } from "../../../gen/ts/paddock/v1/job_service_pb.js";
import type { LogRecord } from "../../../gen/ts/paddock/v1/log_pb.js";
import { MountService } from "../../../gen/ts/paddock/v1/mount_service_pb.js";
import {
  type DeployResponse,
  type GetLogsRequestSchema,
  SandboxService,
  type TailLogsRequestSchema,
} from "../../../gen/ts/paddock/v1/sandbox_service_pb.js";
import { SecretService } from "../../../gen/ts/paddock/v1/secret_service_pb.js";
import { StateService } from "../../../gen/ts/paddock/v1/state_service_pb.js";
import { TenantService } from "../../../gen/ts/paddock/v1/tenant_service_pb.js";
import { TokenService } from "../../../gen/ts/paddock/v1/token_service_pb.js";
import { UsageService } from "../../../gen/ts/paddock/v1/usage_service_pb.js";
import { Answer, type Invocation, toRequest } from "./invocation.js";
import { all } from "./paging.js";
import { RunResult, type Script } from "./run.js";
import { pause, withDefaults } from "./transport.js";

export interface PaddockOptions {
  /** The API's address, such as `http://127.0.0.1:7420`. */
  url: string;
  token: string;
  /** Goes into each request that names none. The default is the token's own, and `default` for the operator. */
  tenant?: string;
  /** How often a call is tried whose failure is retryable. The default is 3; 1 turns retries off. */
  attempts?: number;
  /** Replaces Connect over `fetch`, for instance with gRPC from `@connectrpc/connect-node`. */
  transport?: Transport;
}

/** JavaScript or TypeScript as one text or as several by their paths, or Wasm as bytes. */
export type Bundle = ({ source: string } | { files: Record<string, string> } | { wasm: Uint8Array }) & {
  /** Names the module in stacks, and makes it TypeScript if it says so. Among `files` it is the entry. */
  filename?: string;
  /** For a module that needs its mount's config at top level. */
  skipEvaluation?: boolean;
};

/**
 * The client of a Paddock server. Its properties are the generated clients: a call through one of
 * them has the token and the tenant too, is retried in the same way, and throws a `PaddockError`.
 */
export class Paddock {
  readonly sandbox: Client<typeof SandboxService>;
  readonly jobs: Client<typeof JobService>;
  readonly code: Client<typeof CodeService>;
  readonly mounts: Client<typeof MountService>;
  readonly secrets: Client<typeof SecretService>;
  readonly tenants: Client<typeof TenantService>;
  readonly tokens: Client<typeof TokenService>;
  readonly state: Client<typeof StateService>;
  readonly usage: Client<typeof UsageService>;
  readonly audit: Client<typeof AuditService>;
  readonly diagnosis: Client<typeof DiagnosisService>;

  constructor({ url, token, tenant, attempts = 3, transport }: PaddockOptions) {
    const inner = transport ?? createConnectTransport({ baseUrl: url, useBinaryFormat: true });
    const ownTenant = async (options: CallOptions): Promise<string> => {
      tenant ||= (await this.tokens.whoAmI({}, options)).tenant || "default";
      return tenant;
    };
    const ours = withDefaults(inner, { token, tenant: ownTenant, attempts });
    this.sandbox = createClient(SandboxService, ours);
    this.jobs = createClient(JobService, ours);
    this.code = createClient(CodeService, ours);
    this.mounts = createClient(MountService, ours);
    this.secrets = createClient(SecretService, ours);
    this.tenants = createClient(TenantService, ours);
    this.tokens = createClient(TokenService, ours);
    this.state = createClient(StateService, ours);
    this.usage = createClient(UsageService, ours);
    this.audit = createClient(AuditService, ours);
    this.diagnosis = createClient(DiagnosisService, ours);
  }

  /** Stores a version of the named code. */
  deploy(name: string, file: Bundle, options?: CallOptions): Promise<DeployResponse> {
    const { filename, skipEvaluation } = file;
    if ("files" in file) return this.sandbox.deploy({ name, files: file.files, filename, skipEvaluation }, options);
    const bundle =
      "wasm" in file ? { case: "wasm" as const, value: file.wasm } : { case: "source" as const, value: file.source };
    return this.sandbox.deploy({ name, bundle, filename, skipEvaluation }, options);
  }

  /** Runs a handler. Bodies travel byte for byte, both ways. */
  async invoke(invocation: Invocation = {}, options?: CallOptions): Promise<Answer> {
    return new Answer(await this.sandbox.invoke(toRequest(invocation), options));
  }

  /** Runs code once. A failure of the code is not thrown: it is the result's `problem`. */
  async run(script: Script, options?: CallOptions): Promise<RunResult> {
    return new RunResult(await this.sandbox.run(toRequest(script), options));
  }

  /** Gives a job once it has succeeded, failed or been cancelled. It asks at growing intervals, of up to 2 s. */
  async waitForJob(id: string, options?: CallOptions): Promise<Job> {
    for (let ms = 25; ; ms = Math.min(2 * ms, 2000)) {
      const { job } = await this.jobs.getJob({ id }, options);
      if (job && job.state !== "waiting" && job.state !== "running") return job;
      await pause(ms, options?.signal);
    }
  }

  /** Yields the records that match, the newest first, across pages. */
  logs(filter: MessageInitShape<typeof GetLogsRequestSchema> = {}, options?: CallOptions): AsyncGenerator<LogRecord> {
    return all(
      (pageToken) => this.sandbox.getLogs({ ...filter, pageToken: pageToken || filter.pageToken || "" }, options),
      (page) => page.records.reverse(),
    );
  }

  /** Yields records as they are written, until the loop is left, the signal aborts or the connection ends. */
  async *tail(
    filter: MessageInitShape<typeof TailLogsRequestSchema> = {},
    options: CallOptions = {},
  ): AsyncGenerator<LogRecord> {
    const left = new AbortController();
    const signal = AbortSignal.any([left.signal, ...(options.signal ? [options.signal] : [])]);
    try {
      for await (const { records } of this.sandbox.tailLogs(filter, { ...options, signal })) yield* records;
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      left.abort();
    }
  }
}
