/** An SVG line chart of resident memory, in MiB, against its target. */
export function memoryChart(samples: number[], { minutes, limit }: { minutes: number; limit: number }): string {
  const top = Math.ceil((Math.max(limit, ...samples) + 1) / 50) * 50;
  const x = (share: number) => Math.round(60 + share * 560);
  const y = (mebibytes: number) => Math.round(230 - (mebibytes / top) * 190);
  const steps = (last: number, step: number) => Array.from({ length: last / step + 1 }, (_, index) => index * step);
  const points = samples.map((sample, index) => `${x((index + 1) / samples.length)},${y(sample)}`);
  return [
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 270" font-family="sans-serif" font-size="12" fill="#333">',
    '<rect width="640" height="270" fill="#fff"/>',
    '<text x="60" y="22" font-size="14">Resident memory of the controller with 1,000 groups (MiB)</text>',
    ...steps(top, 50).map(
      (value) =>
        `<path d="M60 ${y(value)}H620" stroke="#ddd"/><text x="52" y="${y(value) + 4}" text-anchor="end">${value}</text>`,
    ),
    ...steps(minutes, 5).map(
      (value) => `<text x="${x(value / minutes)}" y="250" text-anchor="middle">${value} min</text>`,
    ),
    `<path d="M60 ${y(limit)}H620" stroke="#b42318" stroke-dasharray="5 4"/>`,
    `<text x="620" y="${y(limit) - 5}" text-anchor="end" fill="#b42318">target</text>`,
    `<polyline points="${points.join(' ')}" fill="none" stroke="#175cd3" stroke-width="2"/>`,
    '</svg>\n',
  ].join('\n');
}
