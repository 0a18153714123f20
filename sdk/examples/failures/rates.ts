// Fails with "capability_denied" until its mount may reach the host.
export default async () => {
  const reply = await fetch("https://rates.example.com/eur");
  return reply.json();
};
