import { ListObjectsV2Command, S3Client } from "@aws-sdk/client-s3";

export default async () => {
  const credentials = { accessKeyId: "id", secretAccessKey: "secret" };
  const s3 = new S3Client({ region: "test", endpoint: process.env.URL, forcePathStyle: true, credentials });
  const listing = await s3.send(new ListObjectsV2Command({ Bucket: "photos" }));
  return listing.Contents.map(({ Key, Size }) => [Key, Size]);
};
