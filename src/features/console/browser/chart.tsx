import type { VNode } from 'preact';
import { t } from './language.js';
import { timeText } from './time.js';

const [WIDTH, HEIGHT] = [600, 100];

interface ChartProps {
  title: string;
  unit: string;
  points: { at: number; value: number }[];
}

const figure = (value: number): string => value.toLocaleString('en', { maximumSignificantDigits: 3 });

export function Chart({ title, unit, points }: ChartProps): VNode {
  const peak = Math.max(...points.map(({ value }) => value));
  const step = WIDTH / points.length;

  return (
    <figure>
      <figcaption>
        {title} <small>{t('now {0}, peak {1} {2}', figure(points.at(-1)?.value ?? 0), figure(peak), unit)}</small>
      </figcaption>
      <svg viewBox={`0 0 ${WIDTH} ${HEIGHT}`} preserveAspectRatio="none" role="img" aria-label={title}>
        {points.map(({ at, value }, index) => {
          const height = value > 0 ? Math.max(2, (value / peak) * HEIGHT) : 0;
          return (
            <rect key={at} x={index * step} y={HEIGHT - height} width={step - 1} height={height}>
              <title>
                {timeText(at, 'HH:mm:ss')}: {figure(value)} {unit}
              </title>
            </rect>
          );
        })}
      </svg>
      <div class="axis">
        <small>{timeText(points[0]?.at ?? null, 'HH:mm')}</small>
        <small>{timeText(points.at(-1)?.at ?? null, 'HH:mm')}</small>
      </div>
    </figure>
  );
}
