import React, { useEffect, useState } from "react";
import { Button, Flex, Link, LoadingSpinner, Tag, Text, hubspot } from "@hubspot/ui-extensions";

hubspot.extend(({ context, actions }) => <Card ticket={context.crm.objectId} actions={actions} />);

// HubSpot signs this call and adds the agent's address to it.
async function ask(ticket) {
  const response = await hubspot.fetch(`__SIDEBAR_URL__?ticket=${ticket}`);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response.json();
}

function Card({ ticket, actions }) {
  const [answer, setAnswer] = useState();
  const fail = () => setAnswer(null);
  const load = () => ask(ticket).then(setAnswer, fail);
  useEffect(() => {
    load();
  }, [ticket]);

  // A card cannot hold a frame, so corrections are made in a dialog. Its address is fetched anew, as it expires.
  const open = () =>
    ask(ticket).then(({ url }) => actions.openIframeModal({ uri: url, title: "VoC", width: 480, height: 680 }, load), fail);

  if (answer === undefined) return <LoadingSpinner label="Loading" />;
  if (answer === null) return <Text>VoC did not answer. An admin can check the client secret in its settings.</Text>;
  const labels = Object.entries(answer.labels).flatMap(([set, all]) =>
    all.filter((label) => label.confident).map((label) => `${set}: ${label.label.replaceAll("_", " ")}`),
  );
  const articles = answer.suggestions.filter((article) => article.confident);
  return (
    <Flex direction="column" gap="sm">
      <Flex wrap="wrap" gap="xs">
        {labels.map((label) => (
          <Tag key={label}>{label}</Tag>
        ))}
      </Flex>
      {answer.subtopics.map((subtopic) => (
        <Text key={subtopic.id}>{subtopic.name}</Text>
      ))}
      {articles.map(({ article_id, title, url }) => (
        <Text key={article_id}>{url ? <Link href={{ url, external: true }}>{title}</Link> : title}</Text>
      ))}
      {labels.length + articles.length === 0 && <Text>VoC has no confident result for this ticket yet.</Text>}
      <Button size="sm" onClick={open}>
        Details and corrections
      </Button>
    </Flex>
  );
}
