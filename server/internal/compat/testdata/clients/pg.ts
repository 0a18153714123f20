import pg from "pg";

const pool = new pg.Pool({ connectionString: process.env.URL, max: 2 });
pool.on("error", (error) => console.warn("an idle connection was lost:", error.message));

export default async ({ body }) => {
  const { rows } = await pool.query(
    "select $1::text as echo, length(repeat($1, 3)) as length, pg_backend_pid() as backend",
    [body],
  );
  return rows[0];
};
